// One branch of `|||` may fail, and the plan goes on when the other ends.
!main.
+!main <- (!absent; .print("t1 never")) ||| (.wait(10); .print("t2 slow")); .print("t3 on"); .stopMAS.
