// The atomic plan leaves one `+enabled` due, and `rich` leaves others pending.
@slow[atomic] +offer(4, _) <- .wait(300); .print(held).
+enabled(ask(4, _)) <- !attempt(ask(4, soon)).
+enabled(pay(Id, pen, _)) <- !attempt(pay(Id, _, cash)).
+enabled(pay(Id, _, _)) : rich <- !attempt(pay(Id, _, card)).
+enabled(thank(Part, Id, _, _)) : rich <- !attempt(thank(Part, Id, _, thanks)).
+duplicate(M) <- .print(duplicate(M)).
