"""Formulas: their fields, signs, regions, digits, roots, textbook form and printing."""
