// With a seed, .random picks the same items as in Jason.
!main.
+!main <-
    .set_random_seed(2); .findall(X, .random([a, b, c], X, 6), L); .findall(X, .random([a, b], X, 6), M); .print("t1 ", L, M);
    .stopMAS.
