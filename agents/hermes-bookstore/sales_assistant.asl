// Talks to the shopper and to the bank, and starts the interaction.

+!order(Customer, Book)
   <- !hermes::achieve(order_book(Customer, Book), Outcome);
      +ordered(Customer, Outcome).

+ordered(Customer, achieved(Data)) : .member(book(Book), Data) & .member(parcel(Parcel), Data)
   <- .print(Customer, " gets ", Book, " by ", Parcel).
+ordered(Customer, terminated(Why)) <- .print(Customer, " gets nothing: ", Why).

+!present_options(Customer, Options, Courier, Address) : addresses(Customer, [Address | _])
   <- .min(Options, days(_, Courier)).

+!obtain_card(Customer, Card) : cards(Customer, Cards) & .member(Card, Cards) & not set_aside(Card)
   <- +on_file(Card).
+!obtain_card(_, _) <- .fail(reason(no_other_card)).

// The bank's answer takes as long as the next `bank_delay` says, if there is one.
+!charge_card(Card, Payment)[interaction(Id)]
   <- if (bank_delay(Card, Ms)) { -bank_delay(Card, Ms); .wait(Ms); };
      if (over_limit(Card)) { .fail(reason(declined)); };
      Payment = payment(Id, Card);
      +charged(Payment).

+!suggest_alternative(Customer, Similar, Book) : .member(Book, Similar) & would_read(Customer, Book).
+!suggest_alternative(_, _, _) <- .fail(reason(not_interested)).

+!get_user_address(Customer, Invalid, Address)
   :  addresses(Customer, All) & .suffix([Invalid, Address | _], All).
+!get_user_address(_, _, _) <- .fail(reason(no_address)).

+!undo(obtain_card(_, Card)) <- -on_file(Card); +set_aside(Card).
+!undo(charge_card(_, Payment)) <- -charged(Payment); +refunded(Payment).
