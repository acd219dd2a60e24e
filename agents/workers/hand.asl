{ include("worker.asl") }

+!work(_) <- .send(agency, signal, at_work); .wait(30).
+!rest.
