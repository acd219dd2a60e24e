fact(1).
big(0) :- true.
+!g(1) <- .print(one).
+!g(2) <- .print(two).
+!g(N) : N > 5.
+!g(3)[urgent].
+!g(4)[source(S)].
+!show <- .findall(X, big(X), L); .findall(X, big(X)[source(a)], Told); .print("t1 ", L, " ", Told).
+ring[|Annots] <- .print("t2 ", Annots).
