"""From transforms back to sequences and functions of time. Knows no probability."""
