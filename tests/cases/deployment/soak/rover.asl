// Moves from node to node.
!roam(1).

+!roam(N) : finished <- .send(judge, tell, moves(N - 1)).
+!roam(N)
   <- .nth(N mod 3, [at_a, at_b, at_c], Node);
      .move_to(Node);
      .wait(300);
      // On a slow machine its mail may never catch up with it, so it asks whether it is time to stay.
      .send(a, askOne, finished, Answer);
      if (Answer \== false) { .wait(finished); }
      !roam(N + 1).
