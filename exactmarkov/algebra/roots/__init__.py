"""Polynomials in one variable, and their roots."""
