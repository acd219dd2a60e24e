mailbox_closed(eve).

+!update_customer_record(order(Id, Customer, Book)) <- +customer_db(Customer, bought(Id, Book)).

+!send_email(Customer, Parcel) : not mailbox_closed(Customer) <- +emailed(Customer, Parcel).
+!send_email(_, _) <- .fail(reason(bounced)).

+!send_letter(Address, Parcel) <- +posted(Address, Parcel).

+!undo(update_customer_record(order(Id, Customer, Book))) <- -customer_db(Customer, bought(Id, Book)).
