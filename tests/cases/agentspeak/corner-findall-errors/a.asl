// An error inside the formula of .findall counts as false.
!main.
+!main <-
    .findall(X, .member(I, [0, 5, 1]) & .nth(I, [a, b], X), L); .print("t1 ", L);
    .count(.member(_, nolist), N); .print("t2 ", N);
    .stopMAS.
