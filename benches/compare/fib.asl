// Doubly recursive rules: 2.7 million calls.
fib(N, N) :- N < 2.
fib(N, F) :- N >= 2 & fib(N - 1, A) & fib(N - 2, B) & F = A + B.

!main.

+!main : fib(30, F) <- .print("result ", F).
