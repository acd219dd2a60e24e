// The Member of std/hermes_direct.asl: performs its steps, and tells the roles whose actions they cause.
{ include("std/hermes/acting.asl") }

// The data that travels along the arrows of a map.
ig::is_used_in(Leaf, Datum)
   :- ig::action(Name, Leaf, _, _, Slots)
      & (.member(in(Datum), Slots) | hermes::causes(Name, _, Condition) & Condition =.. [Datum, _, _]).

ig::given(Data, Name, Value) :- .member(Datum, Data) & Datum =.. [Name, [Value], _].

ig::filled([], _, []).
ig::filled([in(Name) | Slots], Data, [Value | Values]) :- ig::given(Data, Name, Value) & ig::filled(Slots, Data, Values).
ig::filled([out(_) | Slots], Data, [_ | Values]) :- ig::filled(Slots, Data, Values).

// The data after an action: what it gave, and what it did not give anew.
ig::after(Performed, Before, Name, Value)
   :- Performed =.. [Action, Values, _] & ig::action(Action, _, _, _, Slots)
      & (.nth(Place, Slots, out(Name)) & .nth(Place, Values, Value)
         | ig::given(Before, Name, Value) & not .member(out(Name), Slots)).

ig::follows(Name, _, Next) :- hermes::causes(Name, Next).
ig::follows(Name, Data, Next) :- hermes::causes(Name, Next, Condition) & .member(Condition, Data).

ig::performer(Id, Role, Name, Agent)
   :- hermes_enlist(Id, Role, _, Cast) & ig::action(Name, _, Other, _, _) & ig::player(Other, Cast, Agent).

ig::is_stopped(Id, Role, Step)
   :- hermes_abort(Id, Role, Earlier) & .suffix(Earlier, Step) | hermes::abandoned(Id).

// Taking a step. Only what the design gives to this role is performed, and only after what the design says causes it.

+hermes_start(Id, Role, Step, Name, Data) <- !ig::take_when_enlisted(Id, Role, Step, Name, Data).

+hermes_cause(Id, _, Step, Done, Name, Data)[source(Sender)]
   :  ig::action(Name, _, Role, _, _) & ig::follows(Done, Data, Name)
   <- .wait(hermes_enlist(Id, Role, _, _));
      if (ig::performer(Id, Role, Done, Sender)) { !ig::take(Id, Role, Step, Name, Data); }.

+!ig::take_when_enlisted(Id, Role, Step, Name, Data)
   <- .wait(hermes_enlist(Id, Role, _, _));
      !ig::take(Id, Role, Step, Name, Data).

+!ig::take(Id, Role, Step, Name, Data)
   <- +ig::taken(Id, Role, Step);
      !ig::begin(Id, Role, Step, Name, Data);
      -ig::taken(Id, Role, Step).

+!ig::begin(Id, Role, Step, _, _) : ig::is_stopped(Id, Role, Step)
   <- !std::send_if_enabled(hermes_aborted(Id, Role, Step, yes)).
+!ig::begin(Id, Role, Step, Name, Data) : ig::action(Name, _, Role, _, Slots) & ig::filled(Slots, Data, Values)
   <- Goal =.. [Name, Values, []];
      !ig::perform(Id, Role, Step, Goal, Data).
+!ig::begin(Id, Role, Step, Name, Data)
   :  ig::action(Name, _, Role, _, Slots) & .member(in(Datum), Slots) & not ig::given(Data, Datum, _)
   <- !attempt(hermes_failed(Id, Role, Step, missing(Datum))).
+!ig::begin(Id, Role, Step, _, _) <- !attempt(hermes_failed(Id, Role, Step, not_understood)).

+!ig::perform(Id, Role, Step, Goal, Data)
   <- !std::try(ig::act(Id, Goal), Result);
      if (Result = failed(Why)) {
         !attempt(hermes_failed(Id, Role, Step, Why));
      } else {
         +ig::did(Id, Role, Step, Goal);
         !ig::pass_on(Id, Role, Step, Goal, Data);
      }.

+!ig::pass_on(Id, Role, Step, Performed, Before) : Performed =.. [Name, _, _] & ig::action(Name, Leaf, _, _, _)
   <- .setof(Datum,
             ig::after(Performed, Before, Kind, Value) & ig::is_used_in(Leaf, Kind) & Datum =.. [Kind, [Value], []],
             Data);
      .findall(Next, ig::follows(Name, Data, Next) & not ig::is_stopped(Id, Role, Step), Caused);
      !ig::tell(hermes_done(Id, Role, Step, Caused, Performed), Name, Data);
      .my_name(Me);
      for (.nth(Place, Caused, Next) & ig::performer(Id, Role, Next, Me)) {
         ?ig::action(Next, _, Own, _, _);
         !!ig::take_when_enlisted(Id, Own, [Place | Step], Next, Data);
      }.

// In one attempt, so that the Coordinator knows of every step that is caused. It sees to those whose agent is gone.
+!ig::tell(Report, Name, Data) : Report = hermes_done(Id, Role, Step, Caused, _) & .my_name(Me)
   <- .findall(hermes_cause(Id, Role, [Place | Step], Name, Next, Data)[receiver(Agent)],
               .nth(Place, Caused, Next) & ig::performer(Id, Role, Next, Agent)
               & Agent \== Me & plays(Agent, successor),
               Arrows);
      .concat(Arrows, [Report], Messages);
      !attempt(Messages).
-!ig::tell(Report, Name, Data)[error(unknown_receiver)] <- !ig::tell(Report, Name, Data).
-!ig::tell(_, _, _)[error(Id), error_msg(Text)] <- .fail(error(Id), error_msg(Text)).

// Stopping. An action is cut short only where it blocks. One that is running gets to report what it did.

+hermes_abort(Id, Role, _) <- !ig::abort(Id, Role).

+!ig::abort(Id, Role) : ig::taken(Id, Role, Step) & ig::is_stopped(Id, Role, Step)
   <- for (ig::taken(Id, Role, Each) & ig::is_stopped(Id, Role, Each)) { !ig::abort_if_blocked(Id, Role, Each); };
      if (ig::taken(Id, Role, Step)) { .wait(1); };
      !ig::abort(Id, Role).
+!ig::abort(_, _).

@ig__abort[atomic]
+!ig::abort_if_blocked(Id, Role, Step)
   <- Work = ig::take(Id, Role, Step, _, _);
      if (.suspended(Work, _) | not .desire(Work)) {
         .drop_desire(Work);
         -ig::taken(Id, Role, Step);
         !std::send_if_enabled(hermes_aborted(Id, Role, Step, yes));
      }.

// With the Coordinator dead, each Member undoes its own steps, last first.

+player_died(Agent, hermes_direct(Id, Role, _, _)) : hermes_enlist(Id, Role, _, _)[source(Agent)]
   <- +hermes::abandoned(Id);
      !ig::abort(Id, Role);
      for (ig::did(Id, Role, Step, Performed) & not hermes_compensate(Id, Role, Step, _, _)) {
         !ig::reverse(Id, Performed, _);
      };
      .abolish(ig::did(Id, Role, _, _)).

+hermes_conclude(Id, Role, _, _) <- .abolish(ig::did(Id, Role, _, _)).
