{ include("std/fipa/manager.asl") }

budget(500).

+!hire(Task)
   <- .findall(Carrier, plays(Carrier, contractor), Carriers);
      !fipa::contract_net(Task, Carriers, 1000, Results);
      for (.member(result(Carrier, Outcome), Results)) {
         +heard(Task, Carrier, Outcome);
         .print(Carrier, ": ", Outcome);
      }.

// The proposals come sorted, the lowest bid first.
+!choose(haul(_, Trucks), Proposals, Winners) : budget(Budget)
   <- .findall(Carrier,
               .nth(Rank, Proposals, proposal(Price, Carrier)) & Rank < Trucks & Price <= Budget,
               Winners).
+!choose(_, _, []).
