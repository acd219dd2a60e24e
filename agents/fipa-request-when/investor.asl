{ include("std/fipa/client.asl") }

patience(_, 2000).

+!order(Broker, Task, Limit)
   <- !fipa::request_when(Broker, Task, at_most(acme, Limit), Outcome);
      +heard(Broker, Task, Outcome);
      .print(Broker, ": ", Outcome).
