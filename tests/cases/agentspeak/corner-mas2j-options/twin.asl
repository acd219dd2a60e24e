!main.
+!main <- .my_name(N); .print("t1 ", N).
