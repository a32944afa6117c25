"""Reading text, regions of parameters, SymPy ↔ FLINT, textbook form and printing."""
