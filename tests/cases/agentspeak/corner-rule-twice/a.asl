// A plan may add a rule twice, and delete one by its head.
known(1)[k] :- true.
!main.
+!main <-
    for (.range(_, 1, 2)) { +{ twice(X) :- X = 1 } };
    .count(twice(_), N); .print("t1 ", N);
    -{ twice(Y) :- other(Y) }; .count(twice(_), M); .print("t2 ", M);
    .relevant_rules(known(_), R); .print("t3 ", R);
    .stopMAS.
