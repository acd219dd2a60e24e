{ include("std/fipa/informer.asl") }

shelved(dune, "F12").
borrowed(emma, ann).
owns(Book) :- shelved(Book, _) | borrowed(Book, _).

discloses(owns(_)).
discloses(borrowed(_, _)).
refuses(_, borrowed(_, _), confidential).

+!answer(shelf(Book), Shelf) : shelved(Book, Shelf) & delay(Ms) <- .wait(Ms).
+!answer(shelf(_), _) <- .fail(reason(not_on_a_shelf)).
