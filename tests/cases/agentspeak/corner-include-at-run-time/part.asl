n(1). n(2).
r(first) :- true.
r(second) :- true.
