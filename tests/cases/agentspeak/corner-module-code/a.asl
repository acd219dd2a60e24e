// Code between braces belongs to its module, unless it is an argument. Operands and reserved words do not.
{ begin namespace(m) }
!start.

+!start
   <- +{ +!greet : known <- .print("t1 greeted") }; +{ known :- true }; !greet;
      if (default::known) { .print("t2 leaked") } else { .print("t2 kept") };
      Steps = { !go; +seen }; .print("t3 ", Steps, " ", { !go });
      X = m::p; Y = ::q; .print("t4 ", X, " ", Y);
      +percept; +tell; +other; .findall(B, .member(B, [percept, tell, other]) & default::B, L); .print("t5 ", L);
      .print("t6 ", [n::self, n::source(a), n::source(a, b)]);
      +{ +!call(Goal) <- !Goal }; !call(greet);
      !default::visibility.
{ end }

{ begin namespace(o, local) } hidden. { end }
{ namespace(o, global) }
{ include("part.asl", Fresh) }
{ include("$jacamoJar/templates/common-cartago.asl") }

+!visibility
   <- if (o::hidden) { .print("t7 seen") } else { .print("t7 hidden") };
      if (part) { .print("t8 here") } else { .print("t8 apart") };
      if (_::part) { .print("t9 loaded") };
      .stopMAS.
