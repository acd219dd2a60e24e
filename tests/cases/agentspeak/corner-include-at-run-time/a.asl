// `.include` puts beliefs and rules first, and loads into the namespace in which it stands.
n(0).
r(old) :- true.

!start.

+!start
   <- .include("part.asl");
      .findall(X, n(X), Ns); .findall(X, r(X), Rs); .print("t1 ", Ns, " ", Rs);
      other::.include("part.asl");
      .findall(X, other::n(X), Os); .print("t2 ", Os);
      !m::load;
      .stopMAS.

{ begin namespace(m) }
+!load <- .include("part.asl"); .findall(X, ::n(X), Ms); .print("t3 ", Ms).
{ end }
