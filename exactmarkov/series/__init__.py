"""Sequences in the index K: their growth, convergence, sums and products. Knows no probability."""
