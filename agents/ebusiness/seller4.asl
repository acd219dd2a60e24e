// Iteration 4: confirm the money that has come in.

+enabled(receipt[id(Id), amount_c(Amount)]) <- !enact(receipt[id(Id), proof(paid(Amount))]).

+enabled(receipt_transfer[id(Id), amount_t(Amount)])
   <- !enact(receipt_transfer[id(Id), proof(transferred(Amount))]).
