// An intention in every kind of wait at the stop.
n(1). n(2). n(3).
ready(X) :- flag(X) & X > 1.

!time. !event. !condition. !polled. !timeout. !one. !several. !how. !both. !either. !scoped. !late[hard_deadline(700)].
!paused. !loops. !functions. !fails. !deep. !inline. !outer(5). !start.

+!start
   <- .at("now +2 s", { +!alarm(1) }); .at("now +2 s", { +!alarm(2) });
      .wait(90); .suspend(paused); .send(d, achieve, hold); .wait(10);
      !shelve; .send(b, tell, unread); .stopMAS; .wait(100);
      +flag(1); +flag(2); +go(now); .wait(100); ++ping; .wait(100); +finished;
      .wait(1000); .resume(paused); .resume(shelved(_)).

@shelve[atomic] +!shelve <- !!shelved(1); .suspend(shelved(_)).
+!shelved(X) <- .print(shelved(X)).
+!alarm(N) <- .print(alarm(N)).
+!time <- .wait(150); .print(time).
+!event <- .wait({ +go(X) }, 5000, T); .print(event(X, T)).
+!condition <- .wait(ready(X)); .print(condition(X)).
+!polled <- .wait(flag(F) & .member(F, [2])); .print(polled).
+!timeout <- .wait(never, 400); .print(wrong).
-!timeout[error(E)] <- .print(timeout(E)).
+!one <- .send(b, askOne, slow(X), slow(X)); .print(one(X)).
+!several <- .send([b, c], askOne, mixed(_), L); .print(several(L)).
+!how <- .send(d, askOne, silent, A, 600); .print(how(A)).
+!both <- ((.wait(300); X = 1) |&| (Y = 2; (.wait(go(_)) |&| .wait(20))) |&| true); .print(both(X, Y)).
+!either <- for (n(N)) { (.wait(60 * N) ||| (.wait(9000); .print(wrong))); .print(either(N)); }.
+!scoped <: finished <- .print(scope). { +ping <- .print(ping). }
+!outer(X) <- !inner; !inner. { +!inner <- .wait(160); .print(inner(X)). }
+!late <- !later.
+!later <- .wait(9000).
-!late[error(E)] <- .print(late(E)).
+!paused <- .wait(120); .print(paused).
+!loops
   <- +count(0);
      for (n(N) & M = f(N, Free)) {
         while (count(C) & C < 2 * N) {
            if (C == 0) { .wait(30); } elif (C == 1) { .wait(110); } else { .print(other); }
            -+count(C + 1);
         }
         .print(loops(M));
      }.
+!functions
   <- A = .count(n(_)) + .length([a]); !sum(.count(n(_)), Z, g(V, V)); V = 1;
      for (.range(I, 1, .length([a, b]))) { .wait(.count(n(_)) * 10); .print(functions(A, Z, I, .count(n(_)))); }.
+!sum(N, Z, G) <- for (.range(I, 1, .length([a, b]))) { .wait(.count(n(_)) * 25 + I); } Z = N + 1; .print(G).
+!fails <- !broken(K); .print(recovered(K)).
+!broken(_) <- .fail.
-!broken(K)[error(E), code_line(Line)] <- .wait(250); K = 7; .print(handled(E, Line)).
+!deep <- .findall(I, .range(I, 1, 80), L); !total(L, S); .print(deep(S)).
+!total([], S) <- !down(0, 5, S).
+!total([H | T], S) <- !total(T, R); S = R + H.
+!down(5, X, X) <- .wait(350).
+!down(N, X, S) <- !down(N + 1, X + 1, S).
+!inline <- Body = { .wait(450); X = 3 }; Body; .print(inline(X)).
