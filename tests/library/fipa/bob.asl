ready.
discloses(ready).

+!perform(job, finished).
+!perform(vague, _).
+!perform(buggy, Result) <- ?absent(Result).
+!perform(picky, never) : false.

+!bid(_, 5).
+!bid_at(vase, Price) : Price <= 10.
+!pay(_, _, cash).
+!buy_at(tulips, _, 1).
