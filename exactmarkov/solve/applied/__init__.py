"""The solvers for queues, networks, branching and semi-Markov processes."""
