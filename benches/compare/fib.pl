% fib.asl in Prolog. Without the cut, every leaf would leave an alternative behind.
fib(N, N) :- N < 2, !.
fib(N, F) :- I is N - 1, fib(I, A), J is N - 2, fib(J, B), F is A + B.

main :- fib(30, F), format("result ~w~n", [F]).
