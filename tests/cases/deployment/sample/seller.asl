// Stops the run with something of every kind under way, and shows all of it when it goes on.
cheap(X) :- price(X, P) & P < 10.

!start.

+!start
   <- +price(pen, 2.5)[since("May")]; +~open(m::door, [a, b]);
      for (.range(N, 1, 40)) { +stock(N); }
      .set.create(Seen); .set.add(Seen, red);
      .add_plan({ +!learnt(X) <- .print("learnt ", X) });
      .df_register(goods);
      .create_agent(clerk);
      .at("now +3 s", { +!learnt(timer) });
      !attempt(offer(gone, ink)); .retire(offer(gone, _));
      !attempt(offer(_, pen));
      !!count; !!watch; !!pause;
      .wait(1000); .suspend(pause); -stock(7);
      .send(buyer, tell, solvent);
      .stopMAS;
      .wait(5000); .resume(pause); +late;
      ?cheap(Cheap); ?price(_, _)[since(Month)]; ?~open(A, B); .count(stock(_), Stock); .df_search(goods, Sellers);
      .send(clerk, askOne, nothing, Answer);
      .print(Cheap, " ", Month, " ", A, " ", B, " ", Stock, " ", Seen, " ", Sellers, " ", Answer);
      !attempt(offer(Id, cup)); .print(Id).

+!count <- for (.range(N, 1, 2)) { .wait(700); !learnt(N); }.
+!watch <- (.wait(late) |&| .wait({ +late })); .print("joined").
+!pause <- .wait(2000); .print("resumed").

+pay(_, Item, Paid) <- .print(Item, " paid ", Paid).
