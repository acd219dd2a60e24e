// The Coordinator of std/hermes_direct.asl. It starts each action map and applies remedies, and otherwise only listens.
{ include("std/hermes/progress.asl") }

ig::default_patience(60000).

ig::told(Id, Role, Step, done(Performed)) :- hermes_done(Id, Role, Step, _, Performed).
ig::told(Id, Role, Step, failed(Why)) :- hermes_failed(Id, Role, Step, Why).
ig::told(Id, Role, Step, aborted) :- hermes_aborted(Id, Role, Step, _).

ig::is_void(Id, Step) :- ig::given_up(Id, Earlier) & .suffix(Earlier, Step).

ig::may_be_cast(Agent) :- plays(Agent, member) & plays(Agent, successor).

+!ig::refuse_cast(Roles) <- !std::fail(["no agent that plays Member and Successor is cast as ", Roles]).

+!ig::enlist([], _, _, _).
+!ig::enlist([Role | Roles], Cast, Id, Root) : ig::player(Role, Cast, Agent)
   <- !attempt(hermes_enlist(Id, Role, Root, Cast)[receiver(Agent)]);
      !ig::enlist(Roles, Cast, Id, Root).

+!ig::send_step(Id, Role, Number, Name, _, [Number]) : ig::action(Name, Leaf, _, _, _)
   <- .setof(Datum, ig::is_used_in(Leaf, Kind) & ig::value(Id, Kind, Value) & Datum =.. [Kind, [Value], []], Data);
      !attempt(hermes_start(Id, Role, [Number], Name, Data)).

// All are told, as the step may have caused others by now.
+!ig::stop_step(Id, _, Step)
   <- for (sent(hermes_enlist(Id, Role, _, _))) { !std::send_if_enabled(hermes_abort(Id, Role, Step)); }.

+!ig::cause(_, _).

+!ig::track_caused(Id, Role, Step) : hermes_done(Id, Role, Step, Caused, _)
   <- for (.nth(Place, Caused, Name)) {
         !ig::increase(Id, steps, Number);
         if (ig::step_limit(Limit) & Number > Limit) { !ig::terminate(Id, step_limit(Limit)); };
         if (ig::action(Name, Leaf, Next, _, _)) {
            !ig::track(Id, [Place | Step], Next, Leaf, Name);
         } else {
            !ig::terminate(Id, unknown_action(Name));
         };
      }.

+player_died(Agent, hermes_direct(Id, Role, _, _)) : sent(hermes_enlist(Id, Role, _, _)[receiver(Agent)])
   <- !ig::mourn(Id, Role).
