// Deadlines, each under a name of the program's choosing. See docs/reminders.md.

// Adds `expired(Name)` after Ms, unless the condition has held by then. Returns at once.
// Setting a name again replaces its deadline.
@deadlines__set[atomic]
+!deadline(Name, Ms, Condition) : .ground(Name) & .number(Ms)
   <- !lift_deadline(Name);
      +deadlines::set(Name);
      !!deadlines::watch(Name, Ms, Condition).

+!deadline(Name, Ms) <- !deadline(Name, Ms, false).

@deadlines__lift[atomic]
+!lift_deadline(Name)
   <- if (deadlines::set(Name)) {
         -deadlines::set(Name);
         .drop_desire(deadlines::watch(Name, _, _));
      };
      .abolish(expired(Name)).

+!deadlines::watch(Name, Ms, Condition)
   <- .wait(Condition, Ms, Waited);
      !deadlines::end(Name, Waited >= math.floor(Ms) & not Condition).

@deadlines__end[atomic]
+!deadlines::end(Name, IsMissed)
   <- -deadlines::set(Name);
      if (IsMissed) { ++expired(Name); }.
