"""Random variables along the path, as formulas, and how a formula changes as the path unfolds.

This is first-step analysis done on the formula itself. After one step, T becomes 1 + T, T² becomes
1 + 2T + T², z^T becomes z·z^T, and "the count is 3" becomes "the count is 2". The products that
arise, the *terms*, are the states of an automaton that reads the path.
"""
