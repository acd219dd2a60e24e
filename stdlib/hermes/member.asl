// The Member of std/hermes.asl: performs and aborts the steps that it is assigned.
{ include("std/hermes/acting.asl") }

// An action travels with the atom `out` where it has a result to give.
ig::opened([], [], []).
ig::opened([in(_) | Slots], [Value | Values], [Value | Open]) :- ig::opened(Slots, Values, Open).
ig::opened([out(_) | Slots], [_ | Values], [_ | Open]) :- ig::opened(Slots, Values, Open).

// Only what the design gives to this role is performed, whoever asks.
ig::goal_for(Action, Role, Goal)
   :- Action =.. [Name, Values, _] & ig::action(Name, _, Role, _, Slots)
      & ig::opened(Slots, Values, Open) & Goal =.. [Name, Open, []].

+enabled(hermes_done(Id, Role, Step, Action, _, _)) : ig::goal_for(Action, Role, Goal)
   <- !ig::perform(Id, Role, Step, Goal).
+enabled(hermes_done(Id, Role, Step, _, _, _)) <- !attempt(hermes_failed(Id, Role, Step, _, not_understood)).

+!ig::perform(Id, Role, Step, Goal)
   <- !std::try(ig::act(Id, Goal), Result);
      !ig::report(Id, Role, Step, Goal, Result).

+!ig::report(Id, Role, Step, Goal, done) <- !attempt(hermes_done(Id, Role, Step, _, done, Goal)).
+!ig::report(Id, Role, Step, _, failed(Why)) <- !attempt(hermes_failed(Id, Role, Step, _, Why)).

+enabled(hermes_aborted(Id, Role, Step, _, _)) <- !ig::abort(Id, Role, Step).

// An action is cut short only where it blocks. One that is running gets to report what it did.
+!ig::abort(Id, Role, Step) : enabled(hermes_aborted(Id, Role, Step, _, _))
   <- !ig::abort_if_blocked(Id, Role, Step);
      .wait(1);
      !ig::abort(Id, Role, Step).
+!ig::abort(_, _, _).

@ig__abort[atomic]
+!ig::abort_if_blocked(Id, Role, Step)
   <- Work = ig::perform(Id, Role, Step, _);
      if (.suspended(Work, _) | not .desire(Work)) {
         .drop_desire(Work);
         !std::send_if_enabled(hermes_aborted(Id, Role, Step, _, aborted));
      }.
