// The Coordinator of Hermes. One intention drives each interaction, so nothing here races.
// Its beliefs all start with the interaction's Id, and go when it ends:
//   state(Id, Leaf, waiting | active | achieved)    running(Id, Step, Role, Leaf, Name)
//   performed(Id, Step, Role, Leaf, Name)           datum(Id, Name, Value, Step), newest first
//   counter(Id, What, N)                            ending(Id, Outcome)
{ include("std/common.asl") }
{ include("std/hermes/design.asl") }

ig::step_limit(10000).

ig::count(Id, What, N) :- ig::counter(Id, What, N).
ig::count(Id, What, 0) :- not ig::counter(Id, What, _).

ig::value(Id, Name, Value) :- .findall(Each, ig::datum(Id, Name, Each, _), [Value | _]).

ig::is_ready(Id, Leaf)
   :- ig::state(Id, Leaf, waiting)
      & not (ig::waits_for(Leaf, Earlier) & ig::state(Id, Earlier, State) & State \== achieved).

ig::is_idle(Id, Leaf) :- ig::state(Id, Leaf, active) & not ig::running(Id, _, _, Leaf, _).

ig::report(Id, Role, Step, done(Performed)) :- hermes_done(Id, Role, Step, _, _, Performed).
ig::report(Id, Role, Step, failed(Why)) :- hermes_failed(Id, Role, Step, _, Why).
ig::report(Id, Role, Step, aborted) :- hermes_aborted(Id, Role, Step, _, _).

ig::has_news(Id)
   :- hermes_object(Id, _, _) | ig::running(Id, Step, Role, _, _) & ig::report(Id, Role, Step, _).

ig::player(Role, Cast, Agent) :- .member(cast(Role, Agent), Cast).
ig::player(Role, Cast, Role) :- not .member(cast(Role, _), Cast).

ig::arguments(_, [], []).
ig::arguments(Id, [in(Name) | Slots], [Value | Values])
   :- ig::value(Id, Name, Value) & ig::arguments(Id, Slots, Values).
ig::arguments(Id, [out(_) | Slots], [out | Values]) :- ig::arguments(Id, Slots, Values).

ig::leads_to(_, Name, Next) :- hermes::causes(Name, Next).
ig::leads_to(Id, Name, Next)
   :- hermes::causes(Name, Next, Condition) & Condition =.. [Datum, [Wanted], _] & ig::value(Id, Datum, Value)
      & Wanted = Value.

// Beginning and end.

+!hermes::achieve(Goal, Outcome) <- !hermes::achieve(Goal, [], Outcome).

+!hermes::achieve(Goal, Cast, Outcome)
   :  .ground(Goal) & Goal =.. [Root, Values, _]
      & hermes::interaction(Declared) & Declared =.. [Root, Names, _] & .length(Names) == .length(Values)
      & .setof(Role, ig::role(Root, Role), Roles) & Roles \== []
   <- .findall(Role,
               .member(Role, Roles) & ig::player(Role, Cast, Agent) & not plays(Agent, member),
               Unplayed);
      if (Unplayed \== []) { !std::fail(["no agent that plays Member is cast as ", Unplayed]); };
      !ig::enlist(Roles, Cast, Id, Root);
      for (.nth(Place, Names, Name) & .nth(Place, Values, Value)) { +ig::datum(Id, Name, Value, 0); };
      for (ig::leaf(Root, Leaf)) { +>ig::state(Id, Leaf, waiting); };
      !ig::drive(Id);
      !ig::conclude(Id, Result);
      Outcome = Result.
+!hermes::achieve(Goal, _, _)
   <- !std::fail(["no declared interaction with actions matches the ground goal ", Goal]).

+!ig::enlist([], _, _, _).
+!ig::enlist([Role | Roles], Cast, Id, Root) : ig::player(Role, Cast, Agent)
   <- !attempt(hermes_enlist(Id, Role, Root)[receiver(Agent)]);
      !ig::enlist(Roles, Cast, Id, Root).

+!ig::conclude(Id, Result)
   <- if (ig::ending(Id, Why)) {
         .findall(Leaf, ig::state(Id, Leaf, _), Leaves);
         !ig::undo(Id, Leaves);
         .findall(not_undone(Action, Reason), ig::not_undone(Id, Action, Reason), Left);
         News =.. [terminated, [Why], Left];
         Result = News;
      } else {
         .setof(Datum,
                ig::datum(Id, Name, _, _) & ig::value(Id, Name, Value) & Datum =.. [Name, [Value], []],
                Data);
         News = achieved;
         Result = achieved(Data);
      };
      for (sent(hermes_enlist(Id, Role, _))) { !attempt(hermes_conclude(Id, Role, _, News)); };
      .abolish(ig::state(Id, _, _));
      .abolish(ig::performed(Id, _, _, _, _));
      .abolish(ig::datum(Id, _, _, _));
      .abolish(ig::counter(Id, _, _));
      .abolish(ig::not_undone(Id, _, _));
      .abolish(ig::ending(Id, _)).

// The loop.

+!ig::drive(Id) : ig::ending(Id, _).
+!ig::drive(Id) : hermes_object(Id, _, Why) <- !ig::terminate(Id, Why).
+!ig::drive(Id) : ig::is_idle(Id, Leaf)
   <- if (ig::performed(Id, _, _, Leaf, Name) & ig::action(Name, Leaf, _, final, _)) {
         !ig::set_state(Id, Leaf, achieved);
      } else {
         !ig::terminate(Id, stuck(Leaf));
      };
      !ig::drive(Id).
+!ig::drive(Id) : ig::is_ready(Id, Leaf)
   <- !ig::set_state(Id, Leaf, active);
      for (ig::action(Name, Leaf, _, independent, _)) { !ig::assign(Id, Name); };
      !ig::drive(Id).
+!ig::drive(Id) : ig::running(Id, Step, Role, Leaf, Name) & ig::report(Id, Role, Step, Report)
   <- !ig::record(Id, Step);
      !ig::react(Id, Leaf, Name, Report);
      !ig::drive(Id).
+!ig::drive(Id) : ig::running(Id, _, _, _, _)
   <- .wait(ig::has_news(Id));
      !ig::drive(Id).
+!ig::drive(Id) : ig::state(Id, Leaf, waiting) <- !ig::terminate(Id, stuck(Leaf)).
+!ig::drive(_).

+!ig::terminate(Id, Why) <- if (not ig::ending(Id, _)) { +ig::ending(Id, Why); }.

+!ig::set_state(Id, Leaf, State)
   <- -ig::state(Id, Leaf, _);
      +>ig::state(Id, Leaf, State).

+!ig::increase(Id, What, N) : ig::count(Id, What, Old)
   <- N = Old + 1;
      -ig::counter(Id, What, Old);
      +ig::counter(Id, What, N).

// Steps.

+!ig::assign(Id, _) : ig::ending(Id, _).
+!ig::assign(Id, _) : ig::count(Id, steps, Steps) & ig::step_limit(Limit) & Steps >= Limit
   <- !ig::terminate(Id, step_limit(Limit)).
+!ig::assign(Id, Name)
   :  ig::action(Name, Leaf, Role, _, Slots) & ig::state(Id, Leaf, active) & ig::arguments(Id, Slots, Values)
   <- !ig::increase(Id, steps, Step);
      ?ig::count(Id, rollbacks, Rollbacks);
      Action =.. [Name, Values, []];
      +>ig::running(Id, Step, Role, Leaf, Name);
      !attempt(hermes_assign(Id, Role, Step, Rollbacks + 1, Action)).
+!ig::assign(Id, Name)
   :  ig::action(Name, _, _, _, Slots) & .member(in(Datum), Slots) & not ig::datum(Id, Datum, _, _)
   <- !ig::terminate(Id, missing(Name, Datum)).
+!ig::assign(Id, Name) <- !ig::terminate(Id, unknown_action(Name)).

// Takes a step that has been reported off the running ones, and keeps what it gave.
+!ig::record(Id, Step)
   <- -ig::running(Id, Step, Role, Leaf, Name);
      if (ig::report(Id, Role, Step, done(Performed))) {
         +ig::performed(Id, Step, Role, Leaf, Name);
         Performed =.. [_, Values, _];
         ?ig::action(Name, Leaf, _, _, Slots);
         for (.nth(Place, Slots, out(Datum)) & .nth(Place, Values, Value)) {
            +ig::datum(Id, Datum, Value, Step);
         };
      }.

+!ig::react(Id, _, Name, done(_)) <- for (ig::leads_to(Id, Name, Next)) { !ig::assign(Id, Next); }.
+!ig::react(Id, Leaf, Name, failed(Why))
   :  hermes::on_failure(Name, Why, Remedy)
      & ig::count(Id, used(Name, Remedy), Used) & ig::allows(Remedy, Used)
   <- !ig::increase(Id, used(Name, Remedy), _);
      !ig::remedy(Id, Leaf, Name, Why, Remedy).
+!ig::react(Id, _, Name, failed(Why)) <- !ig::terminate(Id, failed(Name, Why)).

// Failures.

+!ig::remedy(Id, _, Name, _, retry(_)) <- !ig::assign(Id, Name).
+!ig::remedy(Id, _, _, _, try(Other)) <- !ig::assign(Id, Other).
+!ig::remedy(Id, _, _, _, try(Other, _)) <- !ig::assign(Id, Other).
+!ig::remedy(Id, _, Name, Why, terminate) <- !ig::terminate(Id, failed(Name, Why)).
+!ig::remedy(Id, Failed, Name, Why, rollback(Goal, _))
   <- .setof(Leaf, ig::leaf(Goal, Leaf) | Leaf = Failed, Targets);
      ?ig::with_later(Targets, Leaves);
      !ig::undo(Id, Leaves);
      !ig::increase(Id, rollbacks, _);
      for (.member(Leaf, Leaves) & ig::state(Id, Leaf, _)) { !ig::set_state(Id, Leaf, waiting); };
      // What could not be undone must not be done twice.
      if (ig::not_undone(Id, _, _)) { !ig::terminate(Id, failed(Name, Why)); }.

// Stops what is running in these leaves, then compensates what was performed in them, last first.
+!ig::undo(Id, Leaves)
   <- .findall(step(Step, Role), ig::running(Id, Step, Role, Leaf, _) & .member(Leaf, Leaves), Running);
      for (.member(step(Step, Role), Running) & not ig::report(Id, Role, Step, _)) {
         !attempt(hermes_abort(Id, Role, Step, _, yes));
      };
      for (.member(step(Step, Role), Running)) {
         .wait(ig::report(Id, Role, Step, _));
         !ig::record(Id, Step);
      };
      for (ig::performed(Id, Step, Role, Leaf, _) & .member(Leaf, Leaves)) {
         !ig::compensate(Id, Role, Step);
      }.

+!ig::compensate(Id, Role, Step)
   <- !attempt(hermes_compensate(Id, Role, Step, _, yes));
      .wait(hermes_compensated(Id, Role, Step, _, _, _));
      if (hermes_compensated(Id, Role, Step, Performed, _, failed(Why))) {
         +ig::not_undone(Id, Performed, Why);
      };
      -ig::performed(Id, Step, _, _, _);
      .abolish(ig::datum(Id, _, _, Step)).
