"""Documents, diagrams and plots."""
