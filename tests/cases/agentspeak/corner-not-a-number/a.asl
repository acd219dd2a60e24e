// NaN is neither less nor greater than a number.
!main.
+!main <-
    N = 0 / 0;
    .eval(A, N > 1); .eval(B, N < 1); .eval(C, N >= 1); .eval(D, N <= 1); .print("t1 ", [A, B, C, D]);
    .print("t2 ", [math.round(N), math.max(N, 1), math.min(1, N), 1 ** (1 / 0)]);
    .print("t3 ", [1 / math.round(-0.2), 1 / (-1 div 2), math.std_dev([])]);
    .stopMAS.
