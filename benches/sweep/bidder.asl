+!bid(Lot) <- .send(house, tell, bid(Lot, math.round(math.random(100)))).
