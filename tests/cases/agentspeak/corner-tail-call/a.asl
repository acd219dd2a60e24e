// A plan that ends by calling its own goal leaves the stack, unless the project says `tro=false`.
!main.
+!main <- !count(1, Last); .print("t1 ", Last); !watched(1); .wait(20); !fragile(1).
+!count(N, Last) : N < 3 <- !count(N + 1, Last).
+!count(N, N) <- .findall(I, .intend(count(I, _)), L); .print("t2 ", L).
+!watched(N) : N < 2 <- !watched(N + 1).
+!watched(_).
^!watched(N)[state(S)] <- .print("t3 ", N, " ", S).
+!fragile(N) : N < 3 <- !fragile(N + 1).
-!fragile(N) <- .print("t4 ", N); .stopMAS(20).
