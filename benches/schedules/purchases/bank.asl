+enabled(transfer[id(Id), price(Price)]) <- !attempt(transfer[id(Id), amount_t(Price)]).
