"""Queues in Kendall's notation, built from the model classes."""
