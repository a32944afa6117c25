"""The one grammar for formulas, conditions and rules, in plain text and in LaTeX."""
