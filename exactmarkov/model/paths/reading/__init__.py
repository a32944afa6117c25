"""From the text of a question about the path to its variables and means.

Each builder extends the one before: `formulas`, `comparisons`, `moments`, `forms`, `questions`.
"""
