// With a bound number, .range looks only at the bounds.
!main.
+!main <-
    .eval(A, .range(2, 1, 5, 2)); .eval(B, .range(2.5, 1, 2)); .eval(C, .range(3, 5, 1, -1)); .print("t1 ", [A, B, C]);
    .stopMAS.
