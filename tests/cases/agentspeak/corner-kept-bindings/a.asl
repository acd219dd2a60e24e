// A failed condition keeps what its first relations and plain actions bound.
!main.
+!main <-
    if (.length([a], N) & N > 1) { .print("t1 long") } else { .print("t1 only ", N) };
    if (.member(M, [1]) & M > 1) { .print("t2 big") }; .eval(A, .ground(M)); .print("t2 ", A);
    .eval(B, X = 1 & Y = 2 & X > Y); .print("t3 ", [B, X, Y]);
    .findall(I, Z = 2 & .range(I, 1, Z), L); .print("t4 ", Z, L);
    ?(not (W = 1 & W > 1)); .print("t5 ", W);
    while (.length([], K) & K > 0) { .print(never) }; .print("t6 ", K);
    .stopMAS.
