// A taught plan never replaces one of the learner's own, whatever labels were made up for the two.
!main.
+!own <- .print("t1 own").
+!main <- .send(b, askHow, { +!trick }); .wait(50); !own; !trick;
    .send(b, askHow, { +!other }, [Plan]); .add_plan(Plan); !other; !own; .stopMAS.
