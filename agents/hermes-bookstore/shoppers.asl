// Stands in for the web site and the bank: what each shopper would answer.

wants(ann, dune).      // all goes well
wants(bob, emma).      // not in stock
wants(cat, beowulf).   // out of print
wants(dan, dune).      // gives an invalid address first
wants(eve, dune).      // her email bounces
wants(fay, dune).      // her first card is declined

+!open_shop <- .wait(10); for (wants(Customer, Book)) { !!order(Customer, Book); }.

addresses(ann, [home(leeds)]).
addresses(bob, [home(york)]).
addresses(cat, [home(leeds)]).
addresses(dan, [home(atlantis), office(york)]).
addresses(eve, [home(york)]).
addresses(fay, [home(leeds)]).
addresses(gus, [home(atlantis)]).
addresses(hal, [home(york)]).
addresses(joe, [home(york)]).
addresses(ida, [home(atlantis), home(lyonesse), home(mu), home(thule), home(york)]).

cards(fay, [visa(fay), amex(fay)]).
cards(hal, [visa(hal), amex(hal), diners(hal), maestro(hal)]).
cards(Customer, [visa(Customer)]) :- Customer \== fay & Customer \== hal.

over_limit(visa(fay)).
over_limit(visa(hal)).
over_limit(amex(hal)).
over_limit(diners(hal)).

would_read(cat, dune).
