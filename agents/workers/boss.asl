!begin.
+!begin : jobs(Count) <- for (.range(Job, 1, Count)) { +open(Job); }.

+open(Job) <- for (plays(Worker, worker)) { !call(Worker, Job); }.
+plays(Worker, worker) <- for (open(Job)) { !call(Worker, Job); }.

+!call(Worker, Job) <- !attempt(call[job(Job), receiver(Worker)]).
// It may have left a moment ago.
-!call(_, _)[error(unknown_receiver)].

@award[atomic]
+enabled(award[id(Id), job(Job)]) : open(Job) <- -open(Job); !attempt(award[id(Id), award(yes)]).
+enabled(decline[id(Id)]) <- !attempt(decline[id(Id), outcome(taken)]).

// This comes after all that the worker has sent, so a job that it has finished is not given out again.
+player_died(Worker, work[id(Id), job(Job)]) : sent(award[id(Id)])
   <- .print(Worker, " died with job ", Job);
      +open(Job).

+done[job(Job), source(Worker)] : jobs(Count)
   <- .print("job ", Job, " done by ", Worker);
      if (.count(done(_, _, _, _), Count)) { .stopMAS; }.
