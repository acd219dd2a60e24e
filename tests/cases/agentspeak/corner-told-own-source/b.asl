known(1).
+news[|A] <- .print("t3 ", A).
