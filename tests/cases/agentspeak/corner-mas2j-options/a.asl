// With `events=requeue`, an event waits for its plan, and comes again if that fails.
!main.
+!main <- .my_name(Me); .send(Me, tell, x); .send(Me, tell, y); .wait(200);
    .print("t1 before"); +go; .wait(200); .print("t3 after"); .stopMAS(300).
+x : go <- .print("t2 x").
+y : not n(3) <- .count(n(_), N); +n(N + 1); .print("t4 y ", N); .fail.
