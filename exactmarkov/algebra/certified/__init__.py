"""Signs, floats and decimals, each read from an enclosure at rising precision."""
