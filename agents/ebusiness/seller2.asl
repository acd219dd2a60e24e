// Iteration 2: a transfer is as good as a payment.

paid(Id) :- transfer[id(Id)].
