// A plan that is added again only gains a source. A label that is taken is an error.
!main.
+!main <-
    .add_plan({ @wave +!bye <- .print(bye) }); .add_plan({ @other +!bye <- .print(bye) }, bo);
    .relevant_plans({ +!bye }, _, Both); .print("t1 ", Both);
    .remove_plan(wave); .relevant_plans({ +!bye }, _, One); .print("t2 ", One);
    .remove_plan(wave, bo); .relevant_plans({ +!bye }, None); .print("t3 ", None);
    for (.range(_, 1, 2)) { +{ @hi +!greet(_) } }; .count(.relevant_plan({ +!greet(1) }, _), N); .print("t5 ", N);
    !clash; .stopMAS.
+!clash <- .add_plan({ @clash +!c <- .print(1) }); .add_plan({ @clash +!c <- .print(2) }).
-!clash[error(E)] <- .print("t4 ", E).
