// Sends each protocol message again until it is known to have arrived. See docs/reminders.md.
// A receiver that sees a message twice confirms it, outside the protocol.

reminders::schedule(First, Factor, Longest) :- reminder_delays(First, Factor, Longest).
reminders::schedule(500, 2, 30000).

reminders::limit(Limit) :- reminder_limit(Limit).
reminders::limit(30).

reminders::arrived(M, To) :- reminders::confirmed(M, To) | arrived(M).

!reminders::listen.

// Sub-plans see every event, and leave it to the program's own plans as well.
+!reminders::listen <: false.
{
   +sent(M[receiver(To)]) <- !reminders::watch(M, To).

   +duplicate(M)[source(From)] : .my_name(Me) <- .send(From, tell, reminders::confirmed(M, Me)).
}

+!reminders::watch(M, To) : reminders::schedule(First, _, _) & reminders::limit(Limit)
   <- .wait(First);
      !reminders::remind(M, To, First, Limit).

+!reminders::remind(M, To, _, _) : reminders::arrived(M, To).
+!reminders::remind(M, To, _, Left) : Left < 1 <- +unconfirmed(M, To).
+!reminders::remind(M, To, Delay, Left) : reminders::schedule(_, Factor, Longest)
   <- !resend(M);
      Next = math.min(Delay * Factor, Longest);
      .wait(Next);
      !reminders::remind(M, To, Next, Left - 1).
