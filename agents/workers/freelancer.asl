// Joins by itself, and leaves after two jobs.
{ include("worker.asl") }

!join.
+!join <- .adopt_role("Worker").

+!work(_) <- .wait(20).

+!rest : .count(sent(done(_, _, _, _)), 2) <- .leave_role("Worker"); .print("leaves").
+!rest.
