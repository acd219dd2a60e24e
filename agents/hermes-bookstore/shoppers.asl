// Stands in for the web site and the bank: what each shopper would answer.

addresses(ann, [home(leeds)]).
addresses(bob, [home(york)]).
addresses(cat, [home(leeds)]).
addresses(dan, [home(atlantis), office(york)]).
addresses(eve, [home(york)]).
addresses(fay, [home(leeds)]).
addresses(gus, [home(atlantis)]).
addresses(hal, [home(york)]).
addresses(ida, [home(atlantis), home(lyonesse), home(mu), home(thule), home(york)]).

cards(fay, [visa(fay), amex(fay)]).
cards(hal, [visa(hal), amex(hal), diners(hal), maestro(hal)]).
cards(Customer, [visa(Customer)]) :- Customer \== fay & Customer \== hal.

over_limit(visa(fay)).
over_limit(visa(hal)).
over_limit(amex(hal)).
over_limit(diners(hal)).

would_read(cat, dune).
