"""Limits of size and nesting. Input past one of them is refused at once."""

from exactmarkov.errors import TooLargeError

TEXT_LENGTH = 100_000  # characters in one formula
ANSWER_LENGTH = 2_000_000  # characters in an answer to check
FILE_BYTES = 5_000_000  # of a file, or characters of a table that is given as text
WORKBOOK_BYTES = 20_000_000  # of a workbook, unpacked
WORKBOOK_CELLS = 2_000_000  # of a workbook, with the empty ones before the last
OBSERVATIONS = 10_000_000  # states in an observed sequence
NESTING = 60  # levels of brackets and operators in one formula
NUMBER_BITS = 2_000_000  # size of one number, in the input or in a power of a matrix
ROOT_BITS = 4_000  # size of a number whose root is taken; SymPy looks for its factors
BASE_BITS = 14_000  # size of a number with a symbolic exponent; SymPy sorts those by their digits
DIGITS = 100_000  # decimal digits that are asked of evalf
DEGREE = 10_000  # a numeric power of a formula, or the argument of a factorial
FACTORS = 200  # factors of a typed binomial coefficient whose top is no integer
SUMMANDS = 10_000  # symbols and numbers in the sums and products of one formula, written out
TERMS = 1_000_000  # terms of one expanded power or product
SPAN = 100_000_000  # degree of a polynomial in a root or an exponential, as in e^(ax) + e^x
TABLE_BITS = 4_000_000_000  # size of all the weights of a birth-death model that is written out
STATES = 1_000_000  # states of a finite model
MATRIX_STATES = 5_000  # states of a model that is written, or solved, as a dense matrix
AUTOMATON = 5_000  # things that a question about the path has to tell apart, as cover does subsets
PRODUCT = 250_000  # moves of its product with a model between two fixed times, and beside those
PRODUCT_PER_MOVE = 20  # so many for each move of the model
CASES = 400  # regions of the parameters in one answer


def require(size: float, limit: int, what: str) -> None:
    """Refuse `what` if its size is past the limit."""
    if size > limit:
        raise TooLargeError(f"{what} is past the limit of {_written(limit)}")


def _written(limit: int) -> str:
    return f"{limit:,}" if limit < 10**12 else f"10^{len(str(limit)) - 1}"
