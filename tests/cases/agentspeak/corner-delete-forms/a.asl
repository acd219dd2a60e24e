// A pattern stays unbound, and a range beyond a string deletes nothing.
!main.
+!main <-
    .delete(f(X), [f(1), g, f(2), f(1)], L); .eval(A, .ground(X)); .print("t1 ", L, " ", A);
    .delete(1, 9, "abc", S); .delete(-1, "abc", T); .print("t2 ", S, " ", T);
    .delete(-1, 1, [a, b], M); .print("t3 ", M);
    .delete("[0-9]+", car12x, U); .print("t4 ", U);
    .stopMAS.
