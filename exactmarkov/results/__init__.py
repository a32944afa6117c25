"""The types of results, each of which prints in a terminal, in Jupyter and in LaTeX."""
