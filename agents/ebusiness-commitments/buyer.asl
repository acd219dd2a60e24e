// Pays for what it can afford, and says what becomes of each promise. It sets no timer.

+enabled(accept[id(Id), price(Price)]) : budget(Most) & Price <= Most
   <- !attempt(accept[id(Id), decision(yes)]);
      !attempt(payment[id(Id), amount_c(Price), choice(cash)]).

+offer[id(Id), price(Price)] : budget(Most) & Price > Most <- .print(Id, ": too dear").

+pending(delivery[id(Id), debtor(Seller)]) <- .print(Id, ": ", Seller, " owes it").
+discharged(delivery[id(Id)]) <- .print(Id, ": on time").
+violated(delivery[id(Id)]) <- .print(Id, ": overdue").
+expired(delivery[id(Id)]) <- .print(Id, ": the offer has lapsed").

+discharged(compensation[id(Id)]) : refund[id(Id)] <- .print(Id, ": refunded").
+discharged(compensation[id(Id)]) <- .print(Id, ": late, but here").
+violated(compensation[id(Id)]) <- .print(Id, ": neither goods nor money").
