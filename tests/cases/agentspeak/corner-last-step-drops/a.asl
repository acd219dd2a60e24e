// A plan whose last step is about other goals ends in that step, and takes no further turn.
!tidy. !talk(a). !talk(b).
+!tidy <- .drop_intention(absent).
+!talk(Who) <- .print("t1 ", Who); .print("t2 ", Who); .print("t3 ", Who); .wait(20); .stopMAS.
