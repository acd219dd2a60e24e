{ begin namespace(hermes) }

interaction(relay).
action(relay, first, independent, fetch(out(thing))).
action(relay, second, caused, carry(in(thing))).
action(relay, spare, caused, drag(in(thing))).
action(relay, third, final, keep(in(thing))).
causes(fetch, carry).
causes(carry, keep).
causes(drag, keep).
timeout(carry, 2000).
on_failure(carry, timeout, try(drag)).
patience(10000).

{ end }

+!run <- !hermes::achieve(relay, Outcome); +outcome(Outcome).

+!fetch(box) <- +fetched.
+!carry(Thing) <- .wait(500); +carried(Thing).
+!drag(Thing) <- +dragged(Thing).
+!keep(Thing) <- .wait(500); .count(kept(_), Count); +kept(Count).

+!undo(fetch(_)) <- -fetched.
+!undo(carry(Thing)) <- -carried(Thing); +put_back(Thing).
+!undo(drag(Thing)) <- -dragged(Thing).
+!undo(keep(_)) <- -kept(_).
