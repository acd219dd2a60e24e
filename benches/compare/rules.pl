% The `rules` workload in Prolog, clause for clause. main(N) runs it N times.
:- dynamic edge/2.

upto(N, N, [N]).
upto(I, N, [I|T]) :- I < N, J is I + 1, upto(J, N, T).

pick(X, [X|T], T).
pick(X, [H|T], [H|R]) :- pick(X, T, R).

safe(_, _, []).
safe(Q, D, [P|Ps]) :- Q =\= P + D, Q =\= P - D, E is D + 1, safe(Q, E, Ps).

place([], Qs, Qs).
place(Free, Placed, Qs) :- pick(Q, Free, Rest), safe(Q, 1, Placed), place(Rest, [Q|Placed], Qs).

queens(N, Qs) :- upto(1, N, Rows), place(Rows, [], Qs).

app([], L, L).
app([H|T], L, [H|R]) :- app(T, L, R).

nrev([], []).
nrev([H|T], R) :- nrev(T, S), app(S, [H], R).

digest([], H, H).
digest([X|T], A, H) :- B is (A * 31 + X) mod 1000003, digest(T, B, H).

path(X, Y) :- edge(X, Y).
path(X, Y) :- edge(X, Z), path(Z, Y).

reversals(0, H, H) :- !.
reversals(I, A, H) :- Last is I + 29, upto(I, Last, L), nrev(L, R), digest(R, A, B), !, J is I - 1, reversals(J, B, H).

believe(Fact) :- ( call(Fact) -> true ; asserta(Fact) ).

connect(N, N) :- !.
connect(I, N) :-
    J is I + 1, K is I + 3, believe(edge(I, J)),
    ( I mod 10 =:= 0, K =< N -> believe(edge(I, K)) ; true ),
    connect(J, N).

round :-
    aggregate_all(count, queens(8, _), Solutions),
    reversals(200, 0, Hash),
    connect(1, 60),
    aggregate_all(count, path(_, _), Paths),
    format("[main] result ~w ~w ~w~n", [Solutions, Hash, Paths]).

main(Rounds) :- forall(between(1, Rounds, _), round).
