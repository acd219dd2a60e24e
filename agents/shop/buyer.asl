// Buys what it wants and can afford. Its budget and wishes are in mas.toml.

objection(Item, _, "it is not wanted") :- not wants(Item).
objection(_, Price, "it is too dear") :- budget(Left) & Price > Left.

// `refuse` and `accept` both bind `decision`, so sending either one disables the other.
+enabled(refuse[id(Id), item(Item), price(Price)]) : objection(Item, Price, Why)
   <- .print("refuses the ", Item, " at ", Price, ": ", Why);
      !attempt(refuse[id(Id), decision(no), status(refused), refused(Why)]).

// Atomic, so that two purchases cannot spend the same money.
@accept[atomic]
+enabled(accept[id(Id), item(Item), price(Price)]) : not objection(Item, Price, _) & budget(Left)
   <- -+budget(Left - Price);
      .print("accepts the ", Item, " at ", Price);
      !attempt(accept[id(Id), decision(yes)]).

+enabled(payment[id(Id), price(Price)]) <- !attempt(payment[id(Id), amount_c(Price)]).

+shipment[item(Item)] : budget(Left) <- .print("receives the ", Item, ", and has ", Left, " left").
