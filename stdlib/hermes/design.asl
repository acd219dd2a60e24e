// Questions about the declarations.

// Seen guards against a hierarchy that contains itself.
ig::leaf(Goal, Leaf) :- ig::leaf(Goal, [], Leaf).
ig::leaf(Goal, _, Goal) :- not hermes::goal(Goal, _).
ig::leaf(Goal, Seen, Leaf)
   :- hermes::goal(Goal, Parts) & not .member(Goal, Seen)
      & .member(Part, Parts) & ig::leaf(Part, [Goal | Seen], Leaf).

ig::waits_for(Leaf, Earlier) :- hermes::before(First, Then) & ig::leaf(Then, Leaf) & ig::leaf(First, Earlier).

// The leaves given, with all that wait for them.
ig::with_later(Leaves, All)
   :- .setof(Leaf, .member(Leaf, Leaves) | .member(Earlier, Leaves) & ig::waits_for(Leaf, Earlier), More)
      & (More == Leaves & All = Leaves | More \== Leaves & ig::with_later(More, All)).

ig::action(Name, Leaf, Role, Kind, Slots)
   :- hermes::action(Leaf, Role, Kinds, Signature) & Signature =.. [Name, Slots, _]
      & (.list(Kinds) & .member(Kind, Kinds) | .atom(Kinds) & Kind = Kinds).

ig::role(Root, Role) :- ig::leaf(Root, Leaf) & hermes::action(Leaf, Role, _, _).

// How often a remedy may be used. `ragent check` sees to it that a bare `try` is in no loop.
ig::allows(retry(Limit), Used) :- Used < Limit.
ig::allows(try(_), _).
ig::allows(try(_, Limit), Used) :- Used < Limit.
ig::allows(rollback(_, Limit), Used) :- Used < Limit.
ig::allows(terminate, _).

ig::player(Role, Cast, Agent) :- .member(cast(Role, Agent), Cast).
ig::player(Role, Cast, Role) :- not .member(cast(Role, _), Cast).
