+?slow(X) <- .wait(500); X = 9.
+?mixed(Me) : .my_name(b) <- Me = b.
+?mixed(Me) <- .wait(550); .my_name(Me).
+unread <- .print(unread).
