"""A product as a textbook writes it: (1 - ρ)ρ^j, with binomials and factorials in their place."""

import math
from collections import defaultdict
from collections.abc import Callable, Container
from functools import lru_cache
from itertools import combinations

import sympy as sp
from sympy import Expr, Rational, S

from exactmarkov.algebra.field import Field, coefficients_in, factored
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.size import size

Factors = dict[Expr, int]
_FAR = 1_000  # for display: an integer that may exceed this is written as if it were large


@lru_cache(maxsize=2048)
def _difference_of_powers(a: Expr, b: Expr) -> Expr | None:
    """Return a·b multiplied out, if it has two terms: (1 - ρ)(1 + ρ) is 1 - ρ²."""
    if a.free_symbols != b.free_symbols or not a.is_polynomial() or not b.is_polynomial():
        return None
    field = Field([a, b])
    element = field(a) * field(b)
    return field.expr(element) if len(element.p) == 2 else None


def _product(factors: Factors) -> Expr:
    return sp.Mul(*(factor**power for factor, power in factors.items()))


def _turned(constant: Expr, factors: Factors, turn: Container[Expr]) -> tuple[Expr, Factors]:
    """Change the sign of some factors, and that of the constant to match."""
    sign = (-1) ** sum(abs(power) for factor, power in factors.items() if factor in turn)
    return sign * constant, {-f if f in turn else f: power for f, power in factors.items()}


def _unless_longer(product: Expr, total: Expr) -> Expr:
    """Prefer a factored exponent. A minus sign in front does not count: it shows the decay."""
    return product if size(product) - product.could_extract_minus_sign() <= size(total) else total


class ProductWriter:
    """Collects irreducible factors, powers and gamma functions, and then writes them."""

    def __init__(self, constant: Rational, region: Region, spell: Callable[[Expr], Expr]) -> None:
        self.constant, self._region, self._spell = constant, region, spell
        self._factors: Factors = {}
        self._unsigned: list[Expr] = []  # factors that read as well with their sign changed
        self._exponents: dict[Expr, Expr] = {}
        self._gammas: Factors = {}

    def times(self, factor: Expr, power: int, settled: bool) -> None:
        """Multiply by a power of a factor, whose sign is `settled` or may still be changed."""
        if isinstance(factor, sp.gamma):
            self._gammas[factor.args[0]] = power
            return
        if not settled:
            eventual = self._eventual_sign(factor)
            if (eventual or factor.as_coeff_Add()[0]) < 0:
                factor, self.constant = -factor, self.constant * (-1) ** abs(power)
            if not eventual:
                self._unsigned.append(factor)
        self._factors[factor] = self._factors.get(factor, 0) + power

    def _eventual_sign(self, factor: Expr) -> int:
        """Return the sign at large n of a polynomial in one unbounded integer n, or else 0."""
        n, *others = factor.free_symbols or [None]
        if others or n not in self._region.integers or 1 not in self._region.plain_signs(n - _FAR):
            return 0
        lead = (coefficients_in(factor, n) or [S.Zero])[-1]
        return int(sp.sign(lead)) if lead.is_Rational else 0

    def times_power(self, base: Expr, exponent: Expr) -> None:
        """Multiply by a power with a symbolic exponent."""
        self._exponents[base] = self._exponents.get(base, S.Zero) + exponent

    def written(self) -> Expr:
        """Return the product."""
        if not self._exponents and not self._gammas and not self._unsigned:
            return self._plain(self.constant, self._factors)
        others = self._factorials()
        if S.Exp1 in self._exponents:
            others.append(sp.exp(self._natural_exponent(self._exponents.pop(S.Exp1))))
        for base, exponent in self._bases():
            others.append(self._absorbing(base, exponent))
        flippable = [f for f in self._unsigned if self._factors.get(f, 0) % 2]
        if self.constant < 0 and flippable:
            factor = max(flippable, key=lambda f: (self._factors[f], -size(f)))
            self._factors[-factor], self.constant = self._factors.pop(factor), -self.constant
        return self._plain(self.constant, self._factors, *others)

    def _plain(self, constant: Rational, factors: Factors, *others: Expr) -> Expr:
        spelled = {self._spell(f): n for f, n in factors.items()}
        sums = [f for f in spelled if f.is_Add and len(f.args) <= 3]
        for pair in combinations(sums if len(sums) <= 4 else [], 2):
            power = spelled.get(pair[0])
            if power and power == spelled.get(pair[1]) and (joined := _difference_of_powers(*pair)):
                spelled = {f: n for f, n in spelled.items() if f not in pair} | {joined: power}
        return sp.Mul(constant, *(f**n for f, n in spelled.items()), *others)

    def _exponent(self, exponent: Expr) -> Expr:
        """Write an exponent factored, where that is no longer: j(j - 1)/2, -(λ + μ)t."""
        if not exponent.is_Add:
            return exponent
        constant, factors = factored(exponent)
        signs = {f: self._region.known_sign(f) for f in factors}
        turn = [f for f in factors if signs[f] == -1]
        if _turned(constant, factors, turn)[0] < 0:
            turn += [f for f, n in factors.items() if n == 1 and not signs[f]][:1]
        constant, factors = _turned(constant, factors, turn)
        return _unless_longer(sp.Mul(constant, *(f**n for f, n in factors.items())), exponent)

    def _natural_exponent(self, exponent: Expr) -> Expr:
        """Write an exponent of e; one with exponentials of its own is like -λ(1 - e^(-μt))/μ."""
        if not exponent.is_Add or not exponent.has(sp.exp):
            return self._exponent(exponent)
        inner = (e for e in exponent.atoms(sp.exp) if not e.exp.has(sp.exp))
        exponent = exponent.xreplace({e: sp.exp(self._exponent(e.exp)) for e in inner})
        hidden = {e: sp.Dummy() for e in sp.ordered(exponent.atoms(sp.exp))}
        constant, factors = factored(exponent.xreplace(hidden))
        turn = [f for f in factors if f.as_coeff_Add()[0] < 0]
        constant, factors = _turned(constant, factors, turn)
        shown = sp.Mul(constant, *(f**n for f, n in factors.items()))
        return _unless_longer(shown.xreplace({d: e for e, d in hidden.items()}), exponent)

    def _bases(self) -> list[tuple[Factors, Expr]]:
        """Gather the bases whose exponents are proportional: λ^j·μ^-j is (λ/μ)^j.

        The exponents are taken whole or term by term, whichever is shorter.
        """
        whole = list(self._exponents.items())
        terms = [(base, term) for base, exponent in whole for term in sp.Add.make_args(exponent)]
        nonzero = all(map(self._region.known_sign, self._exponents))  # 0^(j - k) is not 0^j/0^k
        merged: dict[frozenset[tuple[Expr, int]], Expr] = defaultdict(lambda: S.Zero)
        for base, exponent in self._gathered(terms if nonzero else whole):
            merged[frozenset(base.items())] += exponent
        split = [(dict(sorted(base, key=sp.default_sort_key)), e) for base, e in merged.items()]
        options = self._gathered(whole), split
        if all(self._is_whole(e) and not self._region.is_integer(e) for _, e in whole):
            return options[0]  # p^((n + j)/2) counts something, and p^(j/2) does not
        return min(options, key=lambda bases: sum(1 + len(base) + size(e) for base, e in bases))

    def _gathered(self, powers: list[tuple[Expr, Expr]]) -> list[tuple[Factors, Expr]]:
        groups: dict[Expr, dict[Expr, Rational]] = {}
        for factor, exponent in powers:
            share, shape = exponent.as_content_primitive()
            if shape.could_extract_minus_sign():
                share, shape = -share, -shape
            if shape != 0:
                groups.setdefault(shape, {})[factor] = share
        bases: list[tuple[Factors, Expr]] = []
        for shape, shares in groups.items():
            if any(share.q > 1 for share in shares.values()):  # (-1)^n·2^(n/2) is not 2^(n/2)
                signed = [b for b in shares if -1 in self._region.plain_signs(b)]
                bases += [({base: 1}, shares.pop(base) * shape) for base in signed]
                if not shares:
                    continue
            symbolic = [share for base, share in shares.items() if not base.is_Rational]
            top = math.gcd(*(share.p for share in shares.values())) if symbolic else 1
            unit = Rational(top, math.lcm(*(share.q for share in shares.values())))
            if all(share < 0 for share in shares.values()):
                unit = -unit
            base = {factor: int(share / unit) for factor, share in shares.items()}
            bases.append((base, unit * shape))
        return bases

    def _absorbing(self, base: Factors, exponent: Expr) -> Expr:
        """Write one power, moving factors into its exponent where that shortens the product."""
        written = self._base(base)
        options = []
        for shift in self._shifts(base, written):
            constant, factors = self._divided(base, shift)
            gained = sum(map(abs, factors.values())) <= sum(map(abs, self._factors.values()))
            if gained or not shift or len(base) > 1:
                options.append((constant, factors, written ** self._exponent(exponent + shift)))
        best = min(options, key=lambda option: (size(self._plain(*option)), len(option[1])))
        self.constant, self._factors, power = best
        self._complement(base, written)
        return power

    def _base(self, base: Factors) -> Expr:
        """Write the base of a power; (μ - λ)/μ is 1 - λ/μ."""
        written = sp.Mul(*(self._spell(f) ** n for f, n in base.items()))
        factors = written.as_powers_dict().items()  # a base that may be negative is one factor
        sum_above = any(f.is_Add and n == 1 for f, n in factors)
        if sum_above and any(f.is_Symbol and n == -1 for f, n in factors):
            spread = sp.expand(written)
            if S.One in spread.args and len(spread.args) == 2 and size(spread) <= size(written):
                return spread
        return written

    def _shifts(self, base: Factors, written: Expr) -> list[int]:
        """List the n for which b^x·b^n may be joined; b^(x - 1) could have a pole where b is 0."""
        if written in (0, -1):
            return [0]
        shifts = [0, 1, -1, 2, -2, *(self._factors.get(f, 0) // n for f, n in base.items())]
        return [n for n in dict.fromkeys(shifts) if n >= 0 or self._region.known_sign(written)]

    def _divided(self, base: Factors, times: int) -> tuple[Rational, Factors]:
        constant, factors = self.constant, dict(self._factors)
        for factor, n in base.items():
            if factor.is_Rational:
                constant /= factor ** (n * times)
            elif factor not in factors and -factor in factors:
                factors[-factor] -= n * times
                constant *= (-1) ** abs(n * times)
            else:
                factors[factor] = factors.get(factor, 0) - n * times
        return constant, {factor: n for factor, n in factors.items() if n}

    def _complement(self, base: Factors, written: Expr) -> None:
        """Beside (λ/μ)^j, write (μ - λ)/μ as 1 - λ/μ."""
        below = {f: -n for f, n in base.items() if n < 0}
        if all(f.is_Rational for f in below) or any(f.is_Add for f in below):
            return  # 1 - p/(1 - p) reads worse than (1 - 2p)/(1 - p)
        gap = _product(below) - _product({f: n for f, n in base.items() if n > 0})
        field = Field([gap])
        gap = field.expr(field(gap))
        power = self._factors.get(gap, 0) or self._factors.get(-gap, 0)
        if power and self._has({f: -n * power for f, n in below.items() if not f.is_Rational}):
            constant, factors = self._divided({gap: 1} | {f: -n for f, n in below.items()}, power)
            factors[1 - written] = power
            before = size(self._plain(self.constant, self._factors))
            if size(self._plain(constant, factors)) <= before:
                self.constant, self._factors = constant, factors

    def _has(self, factors: Factors) -> bool:
        """Say whether the product has each factor, as often and on the same side of the line."""
        return all(self._factors.get(f, 0) * n >= n * n for f, n in factors.items())

    def _factorials(self) -> list[Expr]:
        """Write the gamma functions as binomials, rising factorials and factorials."""
        self._absorb_into_gammas()
        above = [x for x, n in self._gammas.items() for _ in range(n)]
        below = [x for x, n in self._gammas.items() for _ in range(-n)]
        written = []
        for ups, downs, power in ((above, below, 1), (below, above, -1)):
            for x in sorted(ups, key=lambda x: -size(x)):
                if paired := self._paired(x, downs):
                    ups.remove(x)
                    written.append(paired**power)
        return written + [self._gamma(x) for x in above] + [1 / self._gamma(x) for x in below]

    def _paired(self, x: Expr, others: list[Expr]) -> Expr | None:
        """Take Γ(x) over some of the others as a binomial, or as Γ(y + n)/Γ(y) = (y)_n."""
        whole = self._is_whole
        for y in sorted(others, key=size):
            rest = list(others)
            rest.remove(y)
            if whole(x) and whole(y) and x - y + 1 in rest:
                rest.remove(x - y + 1)
                others[:] = rest
                return sp.binomial(x - 1, min(y - 1, x - y, key=size))
            rises = not whole(x) and whole(x - y) and (y - x).could_extract_minus_sign()
            if rises and not any(map(whole, y.free_symbols)):
                others[:] = rest
                return sp.rf(y, x - y)
        return None

    def _is_whole(self, x: Expr) -> bool:
        """Say whether a value is an integer, as n/2 is where n is known to be even."""
        known = [S.Zero]
        for fact, signs in self._region.facts:
            rest, mod = fact.as_coeff_Add()
            if isinstance(mod, sp.Mod) and mod.args[1] == 2:
                remainders = [r for r in (0, 1) if sp.sign(r + rest) in signs]
                known += [(mod.args[0] - r) / 2 for r in remainders if len(remainders) == 1]
        return any(self._region.is_integer(x if y == 0 else sp.expand(x - y)) for y in known)

    def _gamma(self, x: Expr) -> Expr:
        if self._is_whole(x):
            return sp.factorial(x - 1)
        start, count = x.as_coeff_Add()
        if start > 0 and self._region.is_integer(count):
            return sp.rf(start, count) * sp.rf(start % 1, start - start % 1) * sp.gamma(start % 1)
        return sp.gamma(x)

    def _absorb_into_gammas(self) -> None:
        """Use xΓ(x) = Γ(x + 1) wherever it takes a factor away."""
        for x in list(self._gammas):
            for _ in range(abs(self._gammas[x])):
                sign, y = 1 if self._gammas[x] > 0 else -1, x
                while not self._may_become_a_pole(y) and self._take(y - 1, -sign):
                    y -= 1
                while self._take(y, sign):
                    y += 1
                self._gammas[x] -= sign
                self._gammas[y] = self._gammas.get(y, 0) + sign

    def _may_become_a_pole(self, x: Expr) -> bool:
        """Say whether Γ(x - 1) may be the factorial of -1 somewhere on the region."""
        return self._is_whole(x) and self._region.known_sign(x - 1) != 1

    def _take(self, value: Expr, power: int) -> bool:
        """Divide the product by value^power, if that removes factors and adds none."""
        scale, factors = factored(value)
        signed = {f if f in self._factors else -f: n * power for f, n in factors.items()}
        if not factors or not self._has(signed):
            return False
        self.constant, self._factors = self._divided({scale: 1} | factors, power)
        return True
