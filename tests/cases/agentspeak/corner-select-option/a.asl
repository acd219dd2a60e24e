// The rule sees every option: each plan with each solution of its context.
n(1). n(2). n(3).
select__option(E, I, P, U) :- E = {+!pick[source(self)]} & P = {@L +!_ : n(N) <- _} & .print("t1 offered ", N) & N > 1.
select__option(E, I, _, _) :- E = {+!first[source(self)]} & .print("t3 ", I).
select__option(E, _, _, U) :- E = {+!shown(_)[source(self)]} & U = [map(_, V)] & .print("t4 ", V).
select__option(E, _, _, _) :- E = {+!main[source(self)]}.
!main.
+!main <- !pick; !!first; .wait(50); !shown(5); .stopMAS.
+!pick : n(N) <- .print("t2 ", N).
+!first.
+!shown(X).
