"""Classification and the long run, written once over the communicating classes of a structure."""
