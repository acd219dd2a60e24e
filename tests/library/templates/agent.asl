sunny.
discloses(sunny).
patience(slow, 100).

+!note(Goal, Result) <- !Goal; +got(Result).

+!perform(slow, done) <- .wait(5000).
+!perform(Task, did(Task)).
+!bid(_, 5).
+!choose(_, [proposal(_, Agent)], [Agent]).
+!review(_, 1, _, revise(cheaper, [right])).
+!review(_, 2, _, award([right])).
+!bid_at(_, Price) : Price < 3.
+!pay(_, Price, paid(Price)).
+!buy_at(_, _, 1).
