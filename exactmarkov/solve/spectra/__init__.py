"""Eigenvalues and the spectral gap on a line of symbolic size.

Each method knows a basis in which the generator is diagonal or triangular: the characters on a
ring, sines on a path, the polynomials, or the states in their order.
"""

from exactmarkov.solve.spectra.methods import SPECTRA

__all__ = ["SPECTRA"]
