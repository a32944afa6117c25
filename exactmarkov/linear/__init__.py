"""Exact linear systems over the rationals and over rational functions. Knows no probability."""
