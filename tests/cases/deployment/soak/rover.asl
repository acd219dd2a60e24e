// Moves from node to node.
!roam(1).

+!roam(N) : finished <- .send(judge, tell, moves(N - 1)).
+!roam(N)
   <- .nth(N mod 3, [at_a, at_b, at_c], Node);
      .move_to(Node);
      .wait(300);
      !roam(N + 1).
