// Iteration 4: ask for a receipt for what can be claimed as an expense.

+enabled(receipt_request[id(Id)]) : offer[id(Id), item(Item)] & expense(Item)
   <- !enact(receipt_request[id(Id), request(please)]).
