// A dot in a name may come before a digit or `_`, and a quoted atom may hold a line break.
version(v1.2).
math.pi.
this_ns(1).

!start.

@math.e[atomic]
+!start
   <- ?version(V); .print("t1 ", V);
      .print("t2 ", [a._b, .5th, .5, .5e1, .5e]);
      .term2string('two
lines', S); .print("t3 ", .length(S));
      ?this_ns(N); .print("t4 ", this_ns(N));
      .print("t5 ", { Head :- body });
      .stopMAS.
