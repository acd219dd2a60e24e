stock_db(dune, 10).

books_db(dune, in_print).
books_db(emma, in_print).
books_db(beowulf, similar([emma, dune])).

// A copy is held from the check until it is logged as outgoing, so two orders never share one.
@check[atomic]
+!check_stock(Book, Availability)[interaction(Id)]
   <- if (stock_db(Book, Copies) & Copies > .count(held(_, Book))) {
         +held(Id, Book);
         Availability = in_stock;
      } else {
         Availability = out_of_stock;
      }.

+!log_books_outgoing(order(Id, _, Book)) <- !add_copies(Book, -1); -held(Id, Book).

+!order_from_publisher(Book)[interaction(Id)] : books_db(Book, in_print) <- !!await_publisher(Id, Book).
+!order_from_publisher(_) <- .fail(reason(out_of_print)).

+!add_pending_order(Customer, Book)[interaction(Id)] <- +pending_orders(Id, Customer, Book).

+!process_new_stock(Book)[interaction(Id)] <- .wait(delivered(Id, Book)).

+!fill_pending_order(Book)[interaction(Id)]
   <- -pending_orders(Id, _, Book);
      +held(Id, Book);
      !add_copies(Book, 1).

+!process_out_of_print(Book, Similar) : books_db(Book, similar(Similar)).
+!process_out_of_print(_, []).

+!undo(check_stock(Book, _))[interaction(Id)] <- -held(Id, Book).
+!undo(add_pending_order(Customer, Book))[interaction(Id)] <- -pending_orders(Id, Customer, Book).
+!undo(log_books_outgoing(order(_, _, Book))) <- !add_copies(Book, 1).

// Stands in for the publisher.
+!await_publisher(Id, Book) <- .wait(1000); +delivered(Id, Book).

@add[atomic]
+!add_copies(Book, More)
   <- if (stock_db(Book, Copies)) { -stock_db(Book, Copies); } else { Copies = 0; };
      +stock_db(Book, Copies + More).
