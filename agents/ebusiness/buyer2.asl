// Iteration 2: large sums go through the bank. Listed before buyer1.asl, so it is asked first.

+enabled(payment[id(Id), price(Price)]) : cash_limit(Limit) & Price > Limit & .my_name(Me)
   <- !enact(instruct[id(Id), details(account(Me)), choice(bank)]).

// The payment has a new parameter. The plan that sends it need not know.
+!complete(payment[choice(direct)]).
