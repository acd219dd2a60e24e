// How .print shows variables, negations in lists and nested collections.
!main.
+!main <-
    .print("t1 ", X, " ", [(not a)]);
    .set.add(S, 1); .map.put(M, k, S); .queue.create(Q); .queue.add_all(Q, [a, b]); .print("t2 ", f(S, M), " ", Q);
    .term2string(S, T); .print("t3 ", T);
    .log(config, "t4 shown");
    .stopMAS.
