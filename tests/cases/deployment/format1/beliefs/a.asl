// Beliefs, rules, plans and collections that were changed before the stop.
n(1). n(2). gone(soon).
twice(X, Y) :- n(X) & Y = X * 2.
unwanted(X) :- n(X).
any(_, X, X).

!start.

+!start
   <- for (.range(I, 1, 100)) { +big(I, I mod 7); }
      -big(50, _); -gone(_); +n(0); +>n(3);
      for (.range(I, 1, 40)) { .concat(s, I, S); .term2string(A, S); +told[source(A)]; }
      +price(pen, 2.5)[since("May"), source(bob)[source(eve)]]; +~open(m::door, [a, b | Tail]); +m::inner(1);
      +odd("é\n", -0.5, 1e300, 1 / 0, { +!g(X) : X > 1 <- .print(X + 1); !h }, a & not b, ~f(x)[k]);
      +{ thrice(X, Y) :- n(X) & Y = X * 3 }; -{ unwanted(X) :- n(X) };
      .add_plan({ @first +!greet(X) : X > 1 <- .print(first(X)) }, bob, begin);
      .add_plan({ +!learnt(X) <- .wait(50); .print(learnt(X, .count(n(_)))) });
      .remove_plan(old);
      .set.create(Set); .set.add(Set, red); .set.add(Set, blue);
      .queue.create(Queue); .queue.add(Queue, 2); .queue.add(Queue, 1);
      .queue.create(Sorted, priority); .queue.add(Sorted, 2); .queue.add(Sorted, 1);
      .map.create(Map); .map.put(Map, k, v(1));
      .namespace_set_prop(m, colour, green);
      .set_random_seed(7); .random(_);
      .df_register(goods); .df_subscribe(tea);
      .create_agent(kid, "kid.asl"); .create_agent(blank); .create_agent(doomed, "kid.asl"); .kill_agent(doomed, 2000);
      !!learnt(1); .wait(10); .stopMAS; .wait(100);
      .findall(I, big(I, 1), Big); .print(Big);
      .findall(S, told[source(S)], Sources); .print(Sources);
      .findall(N, n(N), Ns); .findall(Y, twice(_, Y) | thrice(_, Y), Ys); .print(Ns, Ys);
      .count(gone(_) | unwanted(_), None); ?any(1, 2, Two); .print(None, Two);
      ?price(P, Q)[since(M), source(B)]; ?~open(D, L); ?m::inner(In); .print(P, Q, M, B, D, L, In);
      ?odd(O1, O2, O3, O4, O5, O6, O7); .print(O1, O2, " ", O3, O4, O5, O6, O7);
      !greet(1); !greet(2); !learnt(2);
      .queue.add(Sorted, 0); .print(Set, Queue, Sorted, Map);
      .namespace_get_prop(m, colour, Colour); .random(R); .print(Colour, R);
      .df_search(goods, Sellers); .all_names(Names); .print(Sellers, Names);
      .send(kid, achieve, serve); .wait(3000); .all_names(Left); .print(Left).

@old +!greet(_) <- .print(removed).
+!greet(X) <- .print(written(X)).
+provider(P, S) <- .print(provider(P, S)).
