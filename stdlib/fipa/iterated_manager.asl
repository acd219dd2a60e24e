// The Manager of FipaIteratedContractNet. See docs/fipa.md.
{ include("std/fipa/manager.asl") }

+!fipa::iterated_contract_net(Task, Contractors, Deadline, Results)
   <- !fipa::negotiate(_, 1, Task, Contractors, Deadline, Results).

+!fipa::negotiate(Id, Round, Task, Contractors, Deadline, Results)
   <- !fipa::call_for_proposals(Id, Round, Task, Contractors, Deadline, Proposals);
      !fipa::decide_round(Id, Round, review(Task, Round, Proposals, Decision));
      !fipa::follow(Decision, Id, Round, Task, Proposals, Deadline, Results).

+!fipa::follow(award(Winners), Id, Round, Task, Proposals, _, Results)
   <- !fipa::award(Id, Round, Task, Proposals, Winners, Results).
+!fipa::follow(revise(Revised, Agents), Id, Round, _, Proposals, Deadline, Results)
   <- for (.member(proposal(_, Agent), Proposals) & .member(Agent, Agents)) {
         !std::send_if_enabled(revise_cfp(Id, call(Agent, Round), _, _, revised));
      };
      +fipa::decided(Id, Round);
      !fipa::negotiate(Id, Round + 1, Revised, Agents, Deadline, Results).
+!fipa::follow(Decision, Id, Round, _, _, _, _)
   <- +fipa::decided(Id, Round);
      !std::fail(["`review` must give award(Winners) or revise(Task, Agents), not ", Decision]).
