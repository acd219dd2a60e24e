// Each annotation is paired at most once, and in sorted order.
seen[source(ann), source(bo), source(cy)].
!main.
+!main <-
    .eval(A, p[source(_), source(_)] = p[source(ann)]); .print("t1 ", A);
    .findall(X, seen[source(bo), source(X)], L); .print("t2 ", L);
    .findall([X, Y], seen[X, Y], M); .print("t3 ", M);
    p[a] = p[a | Rest]; .eval(B, .ground(Rest)); .print("t4 ", B);
    Tail = 3; .print("t5 ", p[a | Tail]);
    .stopMAS.
