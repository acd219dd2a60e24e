// The events of .abolish have no annotations.
at(1)[source(ann)].
!main.
+!main <-
    .abolish(at(_)); .wait(10);
    .stopMAS.
-at(X)[source(S)] <- .print("t1 ", S).
-at(X) <- .print("t2 ", X).
