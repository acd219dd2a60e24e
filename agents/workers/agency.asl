// Hires three hands, and kills the first two that it hears are at work. Each is replaced.
to_kill(2).

!begin.
+!begin <- for (.range(_, 1, 3)) { !hire; }.

+!hire <- .create_agent(Hand, "hand.asl", [roles(["Worker"])]).

@kill[atomic]
+at_work[source(Hand)] : to_kill(Left) & Left > 0 & not killed(Hand)
   <- -+to_kill(Left - 1);
      +killed(Hand);
      .kill_agent(Hand);
      !hire.
