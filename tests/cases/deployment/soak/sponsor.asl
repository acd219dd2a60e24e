// Makes one guest after another, each a player, and goes on when the host has seen its visit end.
!sponsor(1).

+!sponsor(N) : finished <- .send(judge, tell, joins(N - 1)).
+!sponsor(N) : .my_name(Me)
   <- .create_agent(Guest, "guest.asl", [roles("Guest")]);
      .send(Guest, achieve, visit(ticket(Me, N)));
      .wait(visited(N));
      .abolish(visited(N));
      .wait(100);
      !sponsor(N + 1).
