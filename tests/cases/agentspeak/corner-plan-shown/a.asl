// Plans and rules as a program gets them: labels name their file, and annotations count for relevance.
big(V) :- V > 10. big(V) :- V < -10.
select__option(_, _, Plan, _) :- Plan = { @bare +!_ : _ <- _ } & .print("t1 ", Plan).
select__option(_, _, _, _).
!main.
@main +!main <-
    .plan_label(P, bare); .print("t2 ", P);
    .relevant_plans({ +!pick }, _, Labels); .print("t3 ", Labels);
    .relevant_rules(big(_), Rules); .print("t4 ", Rules);
    !pick; !rest; .stopMAS.
@plain[zeta] +!pick <- .intention(_, _, [im(_, Trigger, _, _) | _], current); .print("t5 ", Trigger).
@urgent +!pick[urgent].
@bare +!rest : big(11) <- +rested.
