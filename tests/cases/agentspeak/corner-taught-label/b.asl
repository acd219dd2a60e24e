+!trick <- .print("t2 trick").
+!other <- .print("t3 other").
