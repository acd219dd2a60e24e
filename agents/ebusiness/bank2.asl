// Iteration 2: transfer what the buyer instructs.

+enabled(transfer[id(Id), price(Price), details(Account)])
   <- !enact(transfer[id(Id), amount_t(Price)]);
      .print("transferred ", Price, " from ", Account).
