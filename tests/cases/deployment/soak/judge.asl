// Starts when the faults are over, and asks each of the four peers what it has heard from the other three.
!judge.

+!judge
   <- .send([a, b, c, rover], tell, finished);
      .wait(moves(Moves) & .count(heard(_, _, _)[source(_)], 12));
      .findall(N, heard(_, N, _)[source(_)], Counts);
      .findall(What, heard(_, _, Wrong) & .member(What, Wrong), Faults);
      .print(math.sum(Counts), " messages, ", Moves, " moves, wrong: ", Faults);
      .stopMAS.
