"""Diagrams of models, and their curves in time."""
