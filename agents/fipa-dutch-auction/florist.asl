{ include("std/fipa/taker.asl") }

has_bought(Lot) :- accept_take(_, _, Lot, _, _, _).

+!buy_at(flowers(Kind), Price, Crates)
   :  limit(Limit) & Price <= Limit & not has_bought(flowers(Kind)) & wants(Crates) & delay(Ms)
   <- .wait(Ms).
