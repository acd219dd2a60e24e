// What the roles that begin a conversation share. Each defines `fipa::outcome(Key, Outcome)` for its
// conversations, and `fipa::answered(Key)` for its calls.
{ include("std/common.asl") }

// Waits for the outcome. If the program's `patience(Subject, Ms)` runs out first, sends Cancel.
+!fipa::await(Key, Subject, Cancel, Outcome) : patience(Subject, Ms)
   <- .wait(fipa::outcome(Key, _), Ms, _);
      if (not fipa::outcome(Key, _)) {
         !std::send_if_enabled(Cancel);
         Outcome = timeout;
      } else {
         ?fipa::outcome(Key, Outcome);
      }.
+!fipa::await(Key, _, _, Outcome)
   <- .wait(fipa::outcome(Key, _));
      ?fipa::outcome(Key, Outcome).

// Waits until every call is answered, but no longer than Ms.
+!fipa::collect(Keys, Ms) <- !fipa::collect_all(Keys) ||| .wait(Ms).
+!fipa::collect_all(Keys) <- for (.member(Key, Keys)) { .wait(fipa::answered(Key)); }.

// Sends a copy of Message for each agent, put in for Agent. All share the Id that the first is given.
+!fipa::invite([], _, _, _).
+!fipa::invite([First | Others], Agent, Id, Message)
   <- .copy_term(invitation(Agent, Id, Message), invitation(First, Id, Copy));
      !attempt(Copy[receiver(First)]);
      !fipa::invite(Others, Agent, Id, Message).
