// Why a goal cannot run, and which goals count as desires.
!main.
+!main <-
    for (.member(G, [held, asking, listening, watching, open])) {
        !!G; .wait(50); .suspended(G, R); R =.. [_, Name, _, Annots]; .print("t1 ", Name, " ", Annots); .drop_intention(G)
    };
    !wanted;
    .at("now +50 ms", {+!later(1)}); .drop_all_events; .wait(150);
    .at("now +50 ms", {+!later(2)}); .drop_all_intentions; .wait(150);
    for (.random(X, -1)) { .print("t4 drawn") };
    .df_register(books, _); .df_search(books, _, L); .print("t5 ", L);
    .stopMAS(0, false).
+!held <- .suspend.
+!asking <- .send(mute, askOne, x, _).
+!listening <- .wait({+never}).
+!watching <- N = 1; .wait(never(N)).
+!open <: false <- true.
+!wanted : .desire(wanted) & not .intend(wanted) <- .print("t2 desired").
+!later(N) <- .print("t3 ", N).
