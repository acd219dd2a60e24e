// Bids for one job at a time, as long as it plays the role.
@bid[atomic]
+enabled(bid[id(Id)]) : not busy & .my_name(Me) & plays(Me, worker)
   <- +busy;
      !attempt(bid[id(Id), offer(yes)]).

+decline(_, _, _, _) <- -busy.

+enabled(done[id(Id), job(Job)])
   <- !work(Job);
      !attempt(done[id(Id), outcome(Job * Job)]);
      !rest;
      -busy.
