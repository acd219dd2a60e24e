// The variables of a reason are not those of the goal.
!job(_).
+!job(_) <- .wait(ready(_), 20, _); .stopMAS.
^!job(mine)[state(waiting)[reason(wait(_)[ready(R)])]] <- .eval(B, .ground(R)); .print("t1 ", B).
