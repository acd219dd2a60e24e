+instruct(Id, Price, _, _, _) <- !count(Price); !attempt(transfer(Id, _, _, _, Price)).
