+enabled(pay(Id, Item, _)) : solvent & Item \== ink <- !attempt(pay(Id, _, cash)).
