// The last position of a substring, and the ends of a string.
!main.
+!main <-
    .findall([I, J], .substring("an", "banana", I, J), L); .print("t1 ", L);
    .findall(P, .prefix(P, "ab"), M); .findall(P, .suffix(P, "ab"), N); .print("t2 ", M, N);
    .eval(A, .term2string(f(_), "f(1)")); .eval(B, .term2string(f(1, 2), "f(1, 2)")); .print("t3 ", [A, B]);
    .stopMAS.
