// Pays small sums itself and others through the bank, and always asks for a receipt.

+enabled(accept[id(Id)]) <- !attempt(accept[id(Id), decision(yes)]).
+enabled(payment[id(Id), price(Price)]) : Price <= 10 <- !attempt(payment[id(Id), amount_c(Price), choice(cash)]).
+enabled(instruct[id(Id)]) <- !attempt(instruct[id(Id), details(account), choice(bank)]).
+enabled(receipt_request[id(Id)]) <- !attempt(receipt_request[id(Id), request(please)]).
