// Accepts, and pays without waiting for an answer.

+enabled(accept[id(Id)]) <- !attempt(accept[id(Id), decision(yes)]).

+enabled(payment[id(Id), price(Price)]) <- !attempt(payment[id(Id), amount_c(Price)]).
