!choose_character.

+!choose_character : parameter(caution, Share) & math.random < Share <- +cautious.
+!choose_character.

+step(_) : feels_ill & cautious <- stay_home.
+step(_) <- .random([north, east, south, west], Direction); walk(Direction).
