"""Dixon's p-adic lifting, one digit to a call.

FLINT has the same method as a single call, which is quicker, but which can neither show its
progress nor be interrupted.
"""

from collections.abc import Iterator
from itertools import count

from flint import fmpz, fmpz_mat, nmod_mat

from exactmarkov.progress import tracked

_GROWTH = 1.15  # for speed: between the numbers of digits at which the fractions are guessed


def solve(matrix: fmpz_mat, rights: fmpz_mat) -> tuple[fmpz_mat, fmpz]:
    """Return Y and d such that A·Y = d·B, for a non-singular A. The result is verified.

    Examples
    --------
    >>> top, bottom = solve(fmpz_mat([[2, -1], [-1, 2]]), fmpz_mat([[1], [0]]))
    >>> top.entries(), bottom
    ([2, 1], 3)
    """
    due, shape = 2.0, (rights.nrows(), rights.ncols())
    for digits, (residues, modulus) in enumerate(tracked(_lifts(matrix, rights), "lifting"), 1):
        if digits >= due:
            due = digits * _GROWTH + 1
            if guess := _fractions(residues.entries(), modulus):
                top, bottom = fmpz_mat(*shape, guess[0]), guess[1]
                if matrix * top == rights * bottom:
                    return top, bottom
    raise AssertionError("the lifts never end")


def _inverse(matrix: fmpz_mat) -> nmod_mat:
    """Invert modulo the first large prime that does not divide the determinant."""
    primes = (n for n in count(2**60 - 1, -2) if fmpz(n).is_prime())
    for tried, prime in enumerate(primes, 1):
        try:
            return nmod_mat(matrix, prime).inv()
        except ZeroDivisionError:
            if tried == 3 and not matrix.det():
                break
    raise ZeroDivisionError("singular matrix")


def _lifts(matrix: fmpz_mat, rest: fmpz_mat) -> Iterator[tuple[fmpz_mat, fmpz]]:
    """Yield the solution modulo p, p², …, each with its modulus."""
    inverse = _inverse(matrix)
    prime, total, modulus = inverse.modulus(), rest * 0, fmpz(1)
    while True:
        entries = (inverse * nmod_mat(rest, prime)).entries()
        digit = fmpz_mat(rest.nrows(), rest.ncols(), list(map(int, entries)))
        total, modulus = total + digit * modulus, modulus * prime
        rest = (rest - matrix * digit) / prime
        yield total, modulus


def _fractions(residues: list[fmpz], modulus: fmpz) -> tuple[list[fmpz], fmpz] | None:
    """Return short numerators and a short common denominator for some residues, if any fit."""
    bits, bottom = modulus.bit_length() // 2 - 16, fmpz(1)
    tops: list[fmpz] = []
    for residue in tracked(residues, "recovering fractions"):
        top = (residue * bottom + (modulus >> 1)) % modulus - (modulus >> 1)
        if top.bit_length() > bits:
            # The shortest (r, t) with r ≡ t·top is the first vector of a reduced basis.
            r, t = fmpz_mat([[modulus, 0], [top, 1]]).lll().entries()[:2]
            top, extra = r if t > 0 else -r, abs(t)
            tops, bottom = [other * extra for other in tops], bottom * extra
            if bottom.bit_length() > bits:
                return None
        tops.append(top)
    return tops, bottom
