// Moves from node to node, and leaves a short-lived agent on each.
!roam(1).

+!roam(N) : finished <- .send(judge, tell, moves(N - 1)).
+!roam(N)
   <- .nth(N mod 3, [at_a, at_b, at_c], Node);
      .move_to(Node);
      .create_agent(Guest, "guest.asl");
      .send(Guest, achieve, sign(N));
      .wait(signed(N));
      .abolish(signed(N));
      .wait(300);
      !roam(N + 1).
