"""Models with general laws of time or of offspring: semi-Markov and branching processes."""
