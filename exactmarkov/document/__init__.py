"""Words with formulas among them, and documents of those as text, Markdown or LaTeX."""
