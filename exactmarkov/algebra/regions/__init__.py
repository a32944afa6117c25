"""Regions of the parameters, the signs of formulas on them, and their conditions."""
