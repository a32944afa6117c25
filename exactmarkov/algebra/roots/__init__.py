"""Roots of polynomials that are kept implicit."""
