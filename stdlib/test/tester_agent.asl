// The assertions, and helpers for tests with several agents.

{ include("std/test/assert.asl") }

// An agent that believes what it is told, and takes the plans that it is sent.
+!create_mock_agent(Name) <- .create_agent(Name).

// Virtual time jumps only when every agent is idle and no mail is on its way.
+!wait_idle(_) <- .wait(50).

// The mean time that a goal takes, in microseconds. On virtual time that is its number of reasoning cycles.
+!check_performance(Goal, Times, Mean)
   <- .nano_time(Start);
      for (.range(_, 1, Times)) { !Goal }
      .nano_time(End);
      Mean = (End - Start) / Times / 1000.
