+enabled(accept(Id, _, _, _)) <- .nano_time(Now); !attempt(accept(Id, _, _, yes(Now))).
+enabled(instruct(Id, _, _, _, _)) <- !attempt(instruct(Id, _, _, account, transfer)).

+completed(ebusiness(_, _, Price, _)) <- !count(Price).

+tally(1000, Sum)[source(self)]
   <- .send([seller, bank], askOne, tally(_, _), Answers);
      if ([tally(1000, Sum), tally(1000, Sum)] = Answers) { .print("all agree on 1000 purchases"); }
      else { .print("they disagree with ", Sum, ": ", Answers); }
      .stopMAS.
