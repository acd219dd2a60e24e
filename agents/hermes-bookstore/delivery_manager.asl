couriers(post, 4).
couriers(express, 1).

postal_areas(leeds).
postal_areas(york).

+!obtain_options(Couriers) <- .findall(Courier, couriers(Courier, _), Couriers).

+!estimate_times(Couriers, Options)
   <- .findall(days(Days, Courier), .member(Courier, Couriers) & couriers(Courier, Days), Options).

+!check_availability(Book)[interaction(Id)] <- +asked_for(Id, Book).

+!place_delivery_request(Courier, Address, parcel(Courier, Town))
   :  Address =.. [_, [Town], _] & postal_areas(Town).
+!place_delivery_request(_, _, _) <- .fail(reason(invalid_address)).

+!log_outgoing_delivery(Customer, Book, Parcel, order(Id, Customer, Book))[interaction(Id)]
   <- +customer_orders(order(Id, Customer, Book), Parcel).

+!undo(log_outgoing_delivery(_, _, Parcel, Order)) <- -customer_orders(Order, Parcel).
