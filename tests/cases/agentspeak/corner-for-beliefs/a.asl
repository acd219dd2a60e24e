// What a `for` sees of the beliefs that its earlier rounds add and remove.
a(1). a(2). a(3). a(4).
b(1). b(2). b(3). b(4).
c(1). c(2). c(3).
d(1). d(2).
e(1).
f(1). f(2). f(3).
g(1, x). g(2, y).
h(1). h(2). h(3).
k(1). k(2).
pair(X, Y) :- k(X) & m(Y).
m(p).
!main.
+!main <-
    for (a(X)) { .print("t1 ", X); -a(X + 1) };
    for (b(X)) { .print("t2 ", X); -b(3) };
    for (c(X)) { .print("t3 ", X); .abolish(c(_)) };
    for (d(X)) { .print("t4 ", X); if (X < 5) { +>d(X + 2) } };
    for (e(X)) { .print("t5 ", X); +>e(X + 1) };
    for (f(X)) { .print("t6 ", X); -f(X); +f(X + 10) };
    for (g(X, x)) { .print("t7 ", X); if (X == 1) { +>g(3, x) } };
    for (h(X)[source(self)]) { .print("t8 ", X); -h(X + 1) };
    for (pair(X, Y)) { .print("t9 ", X, Y); -+m(q) };
    for (X = 1 | late(X) | X = 3) { .print("t10 ", X); +late(2) };
    for (.range(I, 1, 3) & N = .count(seen(_))) { .print("t11 ", I, " ", N); +seen(I) };
    for (.range(I, 1, 2) & .print("t12 asked ", I)) { .print("t12 round ", I) };
    for (.member(X, [1, 2]) & Y = w(Z, Z)) { Z = X; .print("t13 ", Y) };
    !far; .print("t15 done");
    .stopMAS.
+!far <- for (.range(I, 1, 2000000000)) { .print("t14 ", I); if (I == 2) { .succeed_goal(far) } }.
