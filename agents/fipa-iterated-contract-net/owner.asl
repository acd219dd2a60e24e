{ include("std/fipa/iterated_manager.asl") }

+!tender(Job, Ceiling)
   <- .findall(Builder, plays(Builder, contractor), Builders);
      !fipa::iterated_contract_net(build(Job, Ceiling), Builders, 1000, Results);
      for (.member(result(Builder, Outcome), Results)) {
         +heard(Job, Builder, Outcome);
         .print(Builder, ": ", Outcome);
      }.

+!review(_, _, [], award([])).
+!review(_, Round, [proposal(_, Best) | Others], award([Best])) : Others == [] | Round == 5.
+!review(build(Job, _), Round, Proposals, revise(build(Job, Price), Builders))
   <- Proposals = [proposal(Price, _) | _];
      .findall(Builder, .member(proposal(_, Builder), Proposals), Builders);
      .print("round ", Round, ": ", Price, " to beat").
