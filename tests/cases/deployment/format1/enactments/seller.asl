!start.

+!start
   <- !attempt(offer(1, pen)); !attempt(offer(2, ink)); !attempt(offer(gone, cup)); .wait(10);
      !attempt(ship(1, _, p1, small)); .retire(offer(gone, _));
      !!enacting; !!completing; .wait(10);
      !attempt(offer(4, hold)); .wait(10); !attempt(offer(5, pen)); .stopMAS; .wait(1000);
      !resend(offer(1, _)); !attempt(ship(1, _, p2, large)); .send(buyer, tell, rich); .wait(10);
      .findall(I, sent(offer(I, _)), L); .print(L); !reuse;
      .wait(70000); .count(sent(offer(_, _)), N); .print(N).

+!reuse <- !attempt(offer(gone, cup)).
-!reuse[error(E)] <- .print(reuse(E)).
+!enacting <- !enact(offer(3, Item)); .print(enacted(Item)).
+!completing <- !complete(offer(Id, Item)); .print(completed(Id, Item)).
+!complete(offer(_, _)) <- .print(first_plan).
+!complete(offer(_, Item)) <- .wait(200); Item = pen.

+pay(Id, Item, Paid) <- .print(paid(Id, Item, Paid)).
+thank(Part, Id, _, _) <- .print(thanked(Id, Part)).
+ask(Id, Wish) <- .print(asked(Id, Wish)).
