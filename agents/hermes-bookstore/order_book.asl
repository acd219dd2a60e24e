// The design of the interaction, which all four agents share.
{ include("std/hermes_direct.asl") }
{ begin namespace(hermes) }

interaction(order_book(customer, book)).

goal(order_book, [retrieve_details, process_order]).
goal(retrieve_details, [retrieve_delivery_choice, retrieve_card_details]).
goal(process_order, [process_bank_transaction, arrange_delivery]).

before(retrieve_details, process_order).
before(retrieve_delivery_choice, retrieve_card_details).
before(process_bank_transaction, arrange_delivery).

store(couriers, delivery_manager).
store(postal_areas, delivery_manager).
store(customer_orders, delivery_manager).
store(stock_db, stock_manager).
store(books_db, stock_manager).
store(pending_orders, stock_manager).
store(customer_db, customer_relations).

// Retrieve Delivery Choice

action(retrieve_delivery_choice, delivery_manager, independent, obtain_options(out(couriers))).
action(retrieve_delivery_choice, delivery_manager, caused, estimate_times(in(couriers), out(options))).
action(retrieve_delivery_choice, sales_assistant, final,
       present_options(in(customer), in(options), out(courier), out(address))).

causes(obtain_options, estimate_times).
causes(estimate_times, present_options).
reads(obtain_options, couriers).
reads(estimate_times, couriers).

// Retrieve Credit Card Details

action(retrieve_card_details, sales_assistant, [independent, final], obtain_card(in(customer), out(card))).

// Process Bank Transaction

action(process_bank_transaction, sales_assistant, [independent, final], charge_card(in(card), out(payment))).

timeout(charge_card, 5000).
on_failure(charge_card, timeout, retry(2)).
on_failure(charge_card, declined, rollback(retrieve_card_details, 2)).

// Arrange Delivery

action(arrange_delivery, delivery_manager, independent, check_availability(in(book))).
action(arrange_delivery, stock_manager, caused, check_stock(in(book), out(availability))).
action(arrange_delivery, delivery_manager, caused,
       place_delivery_request(in(courier), in(address), out(parcel))).
action(arrange_delivery, delivery_manager, caused,
       log_outgoing_delivery(in(customer), in(book), in(parcel), out(order_record))).
action(arrange_delivery, stock_manager, final, log_books_outgoing(in(order_record))).
action(arrange_delivery, customer_relations, caused, update_customer_record(in(order_record))).
action(arrange_delivery, customer_relations, final, send_email(in(customer), in(parcel))).

causes(check_availability, check_stock).
causes(check_stock, place_delivery_request, availability(in_stock)).
causes(place_delivery_request, log_outgoing_delivery).
causes(log_outgoing_delivery, log_books_outgoing).
causes(log_outgoing_delivery, update_customer_record).
causes(update_customer_record, send_email).

reads(check_stock, stock_db).
reads(place_delivery_request, postal_areas).
writes(log_outgoing_delivery, customer_orders).
writes(log_books_outgoing, stock_db).
writes(update_customer_record, customer_db).

// The variation: a book that is not in stock is ordered from its publisher.

action(arrange_delivery, stock_manager, caused, add_pending_order(in(customer), in(book))).
action(arrange_delivery, stock_manager, caused, order_from_publisher(in(book))).
action(arrange_delivery, stock_manager, caused, process_new_stock(in(book))).
action(arrange_delivery, stock_manager, caused, fill_pending_order(in(book))).

causes(check_stock, order_from_publisher, availability(out_of_stock)).
causes(order_from_publisher, add_pending_order).
causes(add_pending_order, process_new_stock).
causes(process_new_stock, fill_pending_order).
causes(fill_pending_order, place_delivery_request).

reads(order_from_publisher, books_db).
writes(add_pending_order, pending_orders).
writes(fill_pending_order, pending_orders).

// The book is out of print: suggest another title.

action(arrange_delivery, stock_manager, caused, process_out_of_print(in(book), out(similar))).
action(arrange_delivery, sales_assistant, caused, suggest_alternative(in(customer), in(similar), out(book))).

on_failure(order_from_publisher, out_of_print, try(process_out_of_print, 2)).
causes(process_out_of_print, suggest_alternative).
causes(suggest_alternative, check_availability).
reads(process_out_of_print, books_db).

// The address is invalid: ask for another. A customer who gives none ends the interaction.

action(arrange_delivery, sales_assistant, caused, get_user_address(in(customer), in(address), out(address))).

on_failure(place_delivery_request, invalid_address, try(get_user_address, 3)).
causes(get_user_address, place_delivery_request).
on_failure(get_user_address, _, terminate).

// The email bounces: write by post.

action(arrange_delivery, customer_relations, final, send_letter(in(address), in(parcel))).

on_failure(send_email, bounced, try(send_letter)).

{ end }
