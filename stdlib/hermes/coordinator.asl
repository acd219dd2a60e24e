// The Coordinator of std/hermes.asl, which assigns every step itself.
{ include("std/hermes/progress.asl") }

ig::told(Id, Role, Step, done(Performed)) :- hermes_done(Id, Role, Step, _, _, Performed).
ig::told(Id, Role, Step, failed(Why)) :- hermes_failed(Id, Role, Step, _, Why).
ig::told(Id, Role, Step, aborted) :- hermes_aborted(Id, Role, Step, _, _).

ig::is_void(Id, Step) :- ig::given_up(Id, Step).

ig::may_be_cast(Agent) :- plays(Agent, member).

ig::leads_to(_, Name, Next) :- hermes::causes(Name, Next).
ig::leads_to(Id, Name, Next)
   :- hermes::causes(Name, Next, Condition) & Condition =.. [Datum, [Wanted], _] & ig::value(Id, Datum, Value)
      & Wanted = Value.

+!ig::refuse_cast(Roles) <- !std::fail(["no agent that plays Member is cast as ", Roles]).

+!ig::enlist([], _, _, _).
+!ig::enlist([Role | Roles], Cast, Id, Root) : ig::player(Role, Cast, Agent)
   <- !attempt(hermes_enlist(Id, Role, Root)[receiver(Agent)]);
      !ig::enlist(Roles, Cast, Id, Root).

+!ig::send_step(Id, Role, Step, Name, Values, Step) : ig::count(Id, rollbacks, Rollbacks)
   <- Action =.. [Name, Values, []];
      !attempt(hermes_assign(Id, Role, Step, Rollbacks + 1, Action)).

+!ig::stop_step(Id, Role, Step)
   <- if (not ig::told(Id, Role, Step, _)) { !std::send_if_enabled(hermes_abort(Id, Role, Step, _, yes)); }.

+!ig::cause(Id, Name) <- for (ig::leads_to(Id, Name, Next)) { !ig::assign(Id, Next); }.

+!ig::track_caused(_, _, _).

+player_died(_, hermes(Id, Role, _, _)) : sent(hermes_enlist(Id, Role, _)) <- !ig::mourn(Id, Role).
