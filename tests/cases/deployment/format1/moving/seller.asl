// It sends mail to a node that is not running, and then follows it there.
!go. !watch.
+!go
   <- +stock(pen, 3); .df_register(goods); .df_subscribe(tea); .add_plan({ +!learnt(X) <- .print(learnt(X)) });
      !attempt(offer(1, pen)); .send(buyer, tell, note("é", [1.5 | _])); .print(leaving);
      for (.member(N, [1, 2])) { if (N == 1) { .move_to(home); } !learnt(N); }
      .wait(pay(1, _, Paid)); ?stock(_, S); .print(paid(Paid, S)); +done.
+!watch <- .wait(done); .df_search(goods, L); .print(L); .stopMAS.
