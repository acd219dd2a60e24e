// It was killed after the commit that holds the datagram.
!go.
+!go <- !attempt(offer(1, pen)); .print(offered).
+pay(Id, Item, Paid) <- .print(paid(Id, Item, Paid)); .stopMAS.
