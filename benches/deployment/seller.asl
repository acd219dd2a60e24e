// Keeps 50 purchases under way until `total` of them are paid.
paid(0).

!open.

+!open : total(N) <- for (.range(Id, 1, math.min(N, 50))) { !offer(Id); }.

+!offer(Id) <- !attempt(offer(Id, book, 10 + Id mod 90)).

@ship[atomic]
+payment(Id, Price, _, Price) : paid(K) & total(N)
   <- !attempt(shipment(Id, _, _, _, shipped));
      -+paid(K + 1);
      if (K + 51 <= N) { !offer(K + 51); }
      if (K + 1 == N) { .print("sold ", N); !end; }.

+!end : stops <- .stopMAS.
+!end.
