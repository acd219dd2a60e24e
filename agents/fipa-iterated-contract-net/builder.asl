{ include("std/fipa/contractor.asl") }

+!bid(build(_, Ceiling), Price) : cut(Cut) & lowest(Lowest) & delay(Ms)
   <- .wait(Ms);
      Price = Ceiling - Cut;
      if (Price < Lowest) { .fail(reason(unprofitable)); }.

+!perform(build(Job, _), built(Job)) : not on_strike.
+!perform(build(_, _), _) <- .fail(reason(strike)).
