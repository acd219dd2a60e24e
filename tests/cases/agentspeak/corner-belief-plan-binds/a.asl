// The plan for an added belief hands back what it binds. A deletion that names its belief in full binds nothing.
seen(1).
!main.
+!main <- +slot(X); .print("t1 ", X); -seen(1)[|Rest]; .eval(B, .ground(Rest)); .print("t2 ", B); .stopMAS.
+slot(7).
