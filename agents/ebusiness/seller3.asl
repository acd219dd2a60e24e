// Iteration 3: what cannot be shipped is refunded. The protocol knows who paid.

+enabled(refund[id(Id), item(Item)]) : not in_stock(Item)
   <- !enact(refund[id(Id), status(refunded)]).

+enabled(refund_bank[id(Id), item(Item)]) : not in_stock(Item)
   <- !enact(refund_bank[id(Id), status(refunded_to_bank)]).
