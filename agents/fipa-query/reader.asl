{ include("std/fipa/asker.asl") }

patience(_, 2000).

+!check(Library, Proposition)
   <- !fipa::query_if(Library, Proposition, Outcome);
      +heard(Library, Proposition, Outcome).

+!find(Library, Description)
   <- !fipa::query_ref(Library, Description, Outcome);
      +heard(Library, Description, Outcome).

+heard(Library, Question, Outcome) <- .print(Library, " on ", Question, ": ", Outcome).
