// A function of the program's own works in an initial goal.
{ register_function("my.twice", 1, "twice") }
twice(X, Y) :- Y = X * 2.
!show(my.twice(3) + 1).
+!show(N) <- .print("t1 ", N); .stopMAS.
