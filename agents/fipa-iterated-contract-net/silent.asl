// Plays its role, but has no plans, so it never answers.
