// The Manager of FipaContractNet. See docs/fipa.md.
// A call is named `call(Contractor, Round)`, and a conversation `contract(Id, Call)`.
{ include("std/fipa/initiator.asl") }

fipa::outcome(contract(Id, Call), not_understood) :- cfp_not_understood(Id, Call, _, _, _).
fipa::outcome(contract(Id, Call), refused(Why)) :- refuse_cfp(Id, Call, _, _, Why).
fipa::outcome(contract(Id, Call), cancelled) :- contract_cancelled(Id, Call, _, _).
fipa::outcome(contract(Id, Call), done(Result)) :- contract_done(Id, Call, _, _, Result).
fipa::outcome(contract(Id, Call), failed(Why)) :- contract_failed(Id, Call, _, _, Why).

fipa::answered(contract(Id, Call)) :- propose(Id, Call, _, _, _) | fipa::outcome(contract(Id, Call), _).

+!fipa::contract_net(Task, Contractors, Deadline, Results)
   <- !fipa::call_for_proposals(Id, 1, Task, Contractors, Deadline, Proposals);
      !fipa::decide_round(Id, 1, choose(Task, Proposals, Winners));
      !fipa::award(Id, 1, Task, Proposals, Winners, Results).

+!fipa::cancel_contract(Task)
   <- for (sent(accept_proposal(Id, Call, Task, _, _))) {
         !std::send_if_enabled(cancel_contract(Id, Call, _, withdrawn));
      }.

+!fipa::call_for_proposals(Id, Round, Task, Contractors, Deadline, Proposals)
   <- .union(Contractors, [], Invited);
      !fipa::invite(Invited, Agent, Id, cfp(Id, call(Agent, Round), Task, Deadline));
      if (Invited == [] & not .ground(Id)) { Id = nobody; };
      .findall(contract(Id, call(Agent, Round)), .member(Agent, Invited), Keys);
      !fipa::collect(Keys, Deadline);
      .setof(proposal(Bid, Agent), propose(Id, call(Agent, Round), _, _, Bid), Proposals).

// If the program fails to decide, no contractor is left waiting.
+!fipa::decide_round(Id, Round, Decision)
   <- !std::try(Decision, Result);
      if (Result = failed(Why)) {
         +fipa::decided(Id, Round);
         Decision =.. [Name, _, _];
         !std::fail(["`", Name, "` failed, so every proposal is rejected: ", Why]);
      }.

+!fipa::award(Id, Round, Task, Proposals, Winners, Results)
   <- .setof(Agent, .member(Agent, Winners) & .member(proposal(_, Agent), Proposals), Accepted);
      for (.member(Agent, Accepted)) { !attempt(accept_proposal(Id, call(Agent, Round), _, _, yes)); };
      .findall(result(Agent, Outcome),
               sent(cfp(Id, call(Agent, Round), _, _)) & not .member(Agent, Accepted)
               & fipa::loss(Id, call(Agent, Round), Proposals, Outcome),
               Losses);
      +fipa::decided(Id, Round);
      !fipa::await_winners(Id, Round, Task, Accepted, Wins);
      .concat(Wins, Losses, Results).

fipa::loss(_, call(Agent, _), Proposals, rejected) :- .member(proposal(_, Agent), Proposals).
fipa::loss(Id, Call, _, Outcome) :- fipa::outcome(contract(Id, Call), Outcome).
fipa::loss(Id, call(Agent, Round), Proposals, timeout)
   :- not .member(proposal(_, Agent), Proposals) & not fipa::outcome(contract(Id, call(Agent, Round)), _).

+!fipa::await_winners(_, _, _, [], []).
+!fipa::await_winners(Id, Round, Task, [Agent | Others], [result(Agent, Outcome) | Results])
   <- Call = call(Agent, Round);
      !fipa::await(contract(Id, Call), Task, cancel_contract(Id, Call, _, timeout), Outcome)
      |&| !fipa::await_winners(Id, Round, Task, Others, Results).

// Whatever was not accepted is rejected, however late it comes.
+enabled(reject_proposal(Id, call(Agent, Round), _, _, _)) : fipa::decided(Id, Round)
   <- !attempt(reject_proposal(Id, call(Agent, Round), _, _, rejected)).
