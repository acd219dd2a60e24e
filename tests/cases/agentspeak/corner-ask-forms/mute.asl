+!kqml_received(_, askOne, _, _).
