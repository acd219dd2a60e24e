// Starts when the faults are over, and asks each of the four peers what it has heard from the other three.
!judge.

+!judge
   <- .send([a, b, c, rover], tell, finished);
      .wait(moves(Moves) & .count(heard(_, _)[source(_)], 12) & .count(joins(_)[source(_)], 3));
      .findall(N, heard(_, N)[source(_)], Counts);
      .findall(N, joins(N)[source(_)], Joins);
      for (.member(Peer, [a, b, c, rover])) { .send(Peer, askAll, wrong(_), Wrong); +found(Peer, Wrong); }
      .findall(What, found(_, Wrong) & .member(What, Wrong), Faults);
      .print(math.sum(Counts), " messages, ", Moves, " moves, ", math.sum(Joins), " joins, wrong: ", Faults);
      .stopMAS.
