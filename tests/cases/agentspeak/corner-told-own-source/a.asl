// A told `source(self)` nests like any other, but an answer leaves it out. An agent hears itself as `self`.
!main.
+!main <- .send(b, tell, news[source(self), hot]); .send(b, askOne, known(_)); .wait(50);
    .send(a, custom, 1); .wait(50); .stopMAS.
+known(N)[|A] <- .print("t1 ", N, A).
+!kqml_received(Sender, custom, _, _) <- .print("t2 ", Sender).
