"""Questions about the path.

A sentence is a formula in means. Each mean is that of a combination of terms, and is found on the
`product` of the model with their automaton, or where that is infinite, in `pieces` that the other
solvers find. The Markov property joins the stretches between fixed times, which are the *stages*.
"""
