"""Worked derivations, and verdicts on answers that were worked out by hand."""
