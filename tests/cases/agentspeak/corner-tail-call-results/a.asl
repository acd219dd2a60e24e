// Results come back through a deep stack of goals that call each other last.
!main.
+!main <- !even(200, a, Last, Mark); .print("t1 ", Last, " ", Mark); .stopMAS.
+!even(0, Seen, Seen, done).
+!even(N, Seen, Last, Mark) <- !odd(N - 1, Mark, Last).
+!odd(N, Mark, Last) <- !even(N - 1, b, Last, Mark).
-!unrelated.
