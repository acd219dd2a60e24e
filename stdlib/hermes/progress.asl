// How the Coordinator of Hermes keeps track of goals, steps and remedies. The file that includes this sends the steps.
// One intention drives each interaction. Its beliefs all start with the interaction's Id, and go when it ends:
//   state(Id, Leaf, waiting | active | achieved)    running(Id, Step, Role, Leaf, Name)
//   performed(Id, Step, Role, Leaf, Name)           datum(Id, Name, Value, Step), newest first
//   counter(Id, What, N)                            ending(Id, Outcome)
//   dead(Id, Role)
// Only given_up(Id, Step) stays, as a late report may come at any time.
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

ig::report(Id, _, Step, failed(timeout)) :- ig::given_up(Id, Step).
ig::report(Id, Role, Step, Report) :- not ig::given_up(Id, Step) & ig::told(Id, Role, Step, Report).

// How long a report may take. The Member keeps an action's own timeout, and gets a second more to say so.
ig::allowance(Name, Ms) :- hermes::timeout(Name, Own) & Ms = Own + 1000.
ig::allowance(Name, Ms) :- not hermes::timeout(Name, _) & (hermes::patience(Ms) | ig::default_patience(Ms)).

ig::has_news(Id)
   :- hermes_object(Id, _, _) | ig::running(Id, Step, Role, _, _) & ig::report(Id, Role, Step, _).

ig::arguments(_, [], []).
ig::arguments(Id, [in(Name) | Slots], [Value | Values])
   :- ig::value(Id, Name, Value) & ig::arguments(Id, Slots, Values).
ig::arguments(Id, [out(_) | Slots], [out | Values]) :- ig::arguments(Id, Slots, Values).

// Beginning and end.

+!hermes::achieve(Goal, Outcome) <- !hermes::achieve(Goal, [], Outcome).

+!hermes::achieve(Goal, Cast, Outcome)
   :  .ground(Goal) & Goal =.. [Root, Values, _]
      & hermes::interaction(Declared) & Declared =.. [Root, Names, _] & .length(Names) == .length(Values)
      & .setof(Role, ig::role(Root, Role), Roles) & Roles \== []
   <- .findall(Role,
               .member(Role, Roles) & ig::player(Role, Cast, Agent) & not ig::may_be_cast(Agent),
               Unplayed);
      if (Unplayed \== []) { !ig::refuse_cast(Unplayed); };
      !ig::enlist(Roles, Cast, Id, Root);
      for (.nth(Place, Names, Name) & .nth(Place, Values, Value)) { +ig::datum(Id, Name, Value, 0); };
      for (ig::leaf(Root, Leaf)) { +>ig::state(Id, Leaf, waiting); };
      !ig::drive(Id);
      !ig::conclude(Id, Result);
      Outcome = Result.
+!hermes::achieve(Goal, _, _)
   <- !std::fail(["no declared interaction with actions matches the ground goal ", Goal]).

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
      for (sent(hermes_enlist[id(Id), part(Role)])) { !attempt(hermes_conclude(Id, Role, _, News)); };
      .abolish(ig::state(Id, _, _));
      .abolish(ig::performed(Id, _, _, _, _));
      .abolish(ig::datum(Id, _, _, _));
      .abolish(ig::counter(Id, _, _));
      .abolish(ig::not_undone(Id, _, _));
      .abolish(ig::dead(Id, _));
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
   <- !ig::increase(Id, steps, Number);
      !ig::send_step(Id, Role, Number, Name, Values, Step);
      !ig::track(Id, Step, Role, Leaf, Name).
+!ig::assign(Id, Name)
   :  ig::action(Name, _, _, _, Slots) & .member(in(Datum), Slots) & not ig::datum(Id, Datum, _, _)
   <- !ig::terminate(Id, missing(Name, Datum)).
+!ig::assign(Id, Name) <- !ig::terminate(Id, unknown_action(Name)).

+!ig::track(Id, Step, Role, Leaf, Name)
   <- +>ig::running(Id, Step, Role, Leaf, Name);
      if (ig::dead(Id, Role)) {
         !ig::give_up(Id, Role, Step);
      } elif (ig::allowance(Name, Ms)) {
         !!ig::watch(Id, Role, Step, Ms);
      }.

+!ig::watch(Id, Role, Step, Ms)
   <- .wait(ig::report(Id, Role, Step, _), Ms, _);
      !ig::give_up(Id, Role, Step).

+!ig::mourn(Id, Role)
   <- +ig::dead(Id, Role);
      for (ig::running(Id, Step, Role, _, _)) { !ig::give_up(Id, Role, Step); }.

// Atomic, so that a step counts either as reported or as given up.
@ig__give_up[atomic]
+!ig::give_up(Id, Role, Step)
   <- if (ig::running(Id, Step, _, _, _) & not ig::report(Id, Role, Step, _)) {
         +ig::given_up(Id, Step);
         !ig::stop_step(Id, Role, Step);
      }.

// The remedy has been applied by now, so what a Member reports too late is undone.
+enabled(hermes_compensate(Id, Role, Step, _, _)) : ig::is_void(Id, Step)
   <- !attempt(hermes_compensate(Id, Role, Step, _, yes)).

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
         !ig::track_caused(Id, Role, Step);
      }.

+!ig::react(Id, _, Name, done(_)) <- !ig::cause(Id, Name).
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
   <- for (ig::running(Id, Step, Role, Leaf, _) & .member(Leaf, Leaves)) { !ig::stop_step(Id, Role, Step); };
      while (ig::running(Id, Step, Role, Leaf, _) & .member(Leaf, Leaves)) {
         .wait(ig::report(Id, Role, Step, _));
         !ig::record(Id, Step);
      };
      for (ig::performed(Id, Step, Role, Leaf, _) & .member(Leaf, Leaves)) {
         !ig::compensate(Id, Role, Step);
      }.

+!ig::compensate(Id, Role, Step) : ig::performed(Id, Step, _, _, Name) & ig::told(Id, Role, Step, done(Performed))
   <- !attempt(hermes_compensate(Id, Role, Step, _, yes));
      if (ig::allowance(Name, Ms)) {
         .wait(hermes_compensated(Id, Role, Step, _, _, _) | ig::dead(Id, Role), Ms, _);
      } else {
         .wait(hermes_compensated(Id, Role, Step, _, _, _) | ig::dead(Id, Role));
      };
      if (not hermes_compensated(Id, Role, Step, _, _, _)) {
         +ig::not_undone(Id, Performed, timeout);
      } elif (hermes_compensated(Id, Role, Step, _, _, failed(Why))) {
         +ig::not_undone(Id, Performed, Why);
      };
      -ig::performed(Id, Step, _, _, _);
      .abolish(ig::datum(Id, _, _, Step)).
