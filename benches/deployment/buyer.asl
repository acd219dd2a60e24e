// Accepts every offer and pays for it.
received(0).

!greet.

+!greet <- .print("ready").

+offer(Id, _, Price) <- !attempt(accept(Id, _, _, yes)); !attempt(payment(Id, _, _, Price)).

@count[atomic]
+shipment(_, _, _, _, _) : received(K) & total(N)
   <- -+received(K + 1);
      if (K + 1 == N) { .print("bought ", N); .stopMAS; }.
