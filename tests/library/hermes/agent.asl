// Some of these designs are faulty on purpose: a run must end even where nobody ran `ragent check`.
{ begin namespace(hermes) }

// `left` and `right` both follow `base`. `apart` is ordered with nothing.
interaction(build).
goal(build, [base, left, right, apart]).
before(base, left).
before(base, right).
action(base, worker, independent, dig(out(hole))).
action(base, worker, final, pour(in(hole))).
causes(dig, pour).
action(left, worker, [independent, final], inspect).
action(right, worker, [independent, final], dry).
action(apart, worker, [independent, final], order).
on_failure(inspect, cracked, retry(1)).
on_failure(inspect, cracked, rollback(base, 1)).

interaction(circle).
goal(circle, [hen, egg]).
before(hen, egg).
before(egg, hen).
action(hen, worker, [independent, final], lay).
action(egg, worker, [independent, final], hatch).

interaction(starved).
action(starved, worker, [independent, final], eat(in(food))).

interaction(dead_end).
action(dead_end, worker, independent, wander).

{ end }

log([]).

+!run(Goal, Cast) <- !hermes::achieve(Goal, Cast, Outcome); +outcome(Outcome).
-!run(_, _)[error_msg(Text)] <- +error(Text).

@note[atomic]
+!note(Entry) : log(Log) <- .concat(Log, [Entry], Longer); -+log(Longer).

+!dig(hole(N)) <- .count(dug(_), N); +dug(N); !note(dig(N)).
+!pour(hole(N)) <- !note(pour(N)).
+!inspect : cracks & not dug(1) | ruin <- .wait(1000); .fail(reason(cracked)).
+!inspect.
+!dry <- .wait(5000); !note(dry).
+!order <- .wait(4000); !note(order).
+!wander.

+!undo(dig(hole(N))) <- !note(fill(N)).
+!undo(pour(_)) : set_hard <- .fail(reason(set_hard)).
+!undo(pour(hole(N))) <- !note(break(N)).
