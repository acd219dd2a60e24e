{ include("std/fipa/watcher.asl") }

quote(acme, 105).
at_most(Share, Limit) :- quote(Share, Price) & Price <= Limit.

discloses(at_most(_, _)).
refuses(_, buy(_, Count), too_many) :- Count > 1000.

!follow_market.

+!follow_market : tick(Ms)
   <- for (.member(Price, [100, 95, 90])) { .wait(Ms); -+quote(acme, Price); }.

+!perform(buy(Share, Count), paid(Price * Count)) : quote(Share, Price).
+!perform(buy(_, _), _) <- .fail(reason(not_listed)).
