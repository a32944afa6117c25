"""The form in which a textbook prints a formula."""
