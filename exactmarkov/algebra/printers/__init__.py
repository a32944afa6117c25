"""The printers for text and for LaTeX, and the order of terms that they share."""
