+!run(Goal) <- !Goal; +ran(Goal).
-!run(Goal)[error_msg(Text)] <- +error(Text).

+!choose(job, Proposals, Winners) <- .findall(Agent, .member(proposal(_, Agent), Proposals), Winners).
+!choose(gift, _, [stranger]).

+!review(job, _, _, haggle).
