// Checks that each guest is heard to join, to end its visit in the way that its ticket says, and to go, each once.
+plays(Guest, guest) <- !once(joined(Guest)).
-plays(Guest, guest) <- !once(gone(Guest)).

+arrive(Id, Ticket)[source(Guest)]
   <- .wait(joined(Guest));
      !once(arrived(Ticket));
      !attempt(greet(Id, hello)).

+depart[ticket(Ticket), source(Guest)] <- !end(Guest, Ticket, 0).
+player_died(Guest, visit[ticket(Ticket)]) <- !end(Guest, Ticket, 1).

+!end(Guest, Ticket, Parity) : Ticket = ticket(Sponsor, N)
   <- if (N mod 2 \== Parity) { +wrong(ending(Ticket)); }
      !once(ended(Ticket));
      .wait(gone(Guest));
      .send(Sponsor, tell, visited(N)).

@once[atomic]
+!once(Fact) <- if (Fact) { +wrong(twice(Fact)); } else { +Fact; }.
