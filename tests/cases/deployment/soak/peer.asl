// Sends numbered messages to the others, and checks that each of theirs comes once.
peer(a). peer(b). peer(c). peer(rover).
next(1).
!chat.

+!chat : finished & next(N) & .my_name(Me)
   <- for (peer(P) & P \== Me) { .send(P, achieve, expect(N - 1)); }.
+!chat : next(N) & .my_name(Me) & padding(Padding)
   <- for (peer(P) & P \== Me) { .send(P, achieve, take(N, Padding)); }
      -+next(N + 1);
      .wait(20);
      !chat.

// Mail may be overtaken when the rover moves, so a number that comes early waits in `ahead`.
@take[atomic]
+!take(N, _)[source(S)] : ahead(S, N) | upto(S, Last) & N <= Last
   <- +wrong(repeated(S, N)).
@new[atomic]
+!take(N, _)[source(S)]
   <- if (not upto(S, _)) { +upto(S, 0); }
      +ahead(S, N);
      while (upto(S, Last) & ahead(S, Last + 1)) { -upto(S, Last); -ahead(S, Last + 1); +upto(S, Last + 1); }.

+!expect(Last)[source(S)]
   <- .wait(upto(S, Last));
      .send(judge, tell, heard(S, Last)).
