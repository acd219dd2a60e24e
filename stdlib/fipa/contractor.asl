// The Contractor of FipaContractNet and of FipaIteratedContractNet. See docs/fipa.md.
{ include("std/fipa/responder.asl") }

+enabled(propose(Id, Call, Task, _, _)[receiver(Manager)])
   <- if (not std::has_plan(bid(Task, _))) {
         !attempt(cfp_not_understood(Id, Call, Task, no, not_understood));
      } elif (refuses(Manager, Task, Why)) {
         !attempt(refuse_cfp(Id, Call, Task, no, Why));
      } else {
         !fipa::work(proposal(Id, Call), bid(Task, Bid),
                     propose(Id, Call, Task, yes, Bid), Why, refuse_cfp(Id, Call, Task, no, Why));
      }.

+enabled(contract_done(Id, Call, Task, _, _))
   <- !fipa::work(contract(Id, Call), perform(Task, Result),
                  contract_done(Id, Call, Task, _, Result), Why, contract_failed(Id, Call, Task, _, Why)).

+enabled(contract_cancelled(Id, Call, _, _))
   <- !fipa::stop(contract(Id, Call), contract_cancelled(Id, Call, _, cancelled)).
