// Of two equal initial beliefs the later keeps its place, and has the first event.
n(1)[k]. n(2). n(1).
!main.
+!main <-
    .findall(X, n(X), L); .print("t2 ", L);
    .stopMAS.
+n(X)[|Notes] <- .print("t1 ", X, Notes).
