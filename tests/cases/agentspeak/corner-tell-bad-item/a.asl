// An item that is no literal does not lose the rest of a list.
!main.
+!main <- .send(a, tell, [1, fine]); .wait(50); ?fine; .print("t1 ", (a = (not b))); .stopMAS.
