// What the FIPA and Hermes libraries share. Not for use by programs.

// The program has a plan whose head matches the goal.
std::has_plan(Goal) :- .relevant_plans({ +!Goal[|_] }, [_ | _]).

// Result is `done` or `failed(Why)`. Why is that of `.fail(reason(Why))`, or else describes the error.
// A goal that leaves one of its arguments unbound has failed, as nothing could be sent about it.
+!std::try(Goal, Result)
   <- !Goal;
      if (.ground(Goal)) { Result = done; } else { Result = failed(unbound_result); }.
-!std::try(_, failed(Why))[reason(Why)] : .ground(Why).
-!std::try(_, failed(timeout))[error(deadline_reached)].
-!std::try(_, failed(no_applicable_plan))[error(no_applicable)].
-!std::try(_, failed(error(Id, Text)))[error(Id), error_msg(Text)].
-!std::try(_, failed(failure)).

// Whatever arrives between a test and an attempt may disable the message, so this only attempts.
+!std::send_if_enabled(Message) <- !attempt(Message).
-!std::send_if_enabled(_)[error(not_enabled)].
-!std::send_if_enabled(_)[error(Id), error_msg(Text)] <- .fail(error(Id), error_msg(Text)).

// Fails with the parts, joined, as its message.
+!std::fail([Text]) <- .fail(error_msg(Text)).
+!std::fail([First, Second | Rest])
   <- .concat(First, Second, Text);
      !std::fail([Text | Rest]).
