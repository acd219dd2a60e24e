{ include("std/fipa/requester.asl") }

patience(book(_), 2000).

+!ask(Hotel, Task)
   <- !fipa::request(Hotel, Task, Outcome);
      +heard(Hotel, Task, Outcome);
      .print(Hotel, ": ", Outcome).
