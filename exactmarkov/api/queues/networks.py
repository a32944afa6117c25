"""Moved to `exactmarkov.api.network`."""

from exactmarkov.api.network import Network, closed_network, jackson

__all__ = ["Network", "closed_network", "jackson"]
