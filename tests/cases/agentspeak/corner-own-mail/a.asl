// An agent has its own message before its next step.
!main.
+!main <- .my_name(Me); .send(Me, tell, note(1)); ?note(N); .print("t1 ", N); .stopMAS.
