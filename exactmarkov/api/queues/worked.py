"""Worked derivations for queues and networks."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import sympy as sp

from exactmarkov.api.queues.convolution import Counted
from exactmarkov.api.renewal.worked import Worked
from exactmarkov.document.equations import (
    Math,
    equal,
    formula,
    letter,
    minus,
    over,
    plus,
    remark,
    summed,
    times,
)
from exactmarkov.errors import NoClosedFormError
from exactmarkov.solve.product_form import OUTSIDE
from exactmarkov.teach.explain.derivation import Derivation, Page

_WAIT, _QUEUE = Math("Wq", "W_q"), Math("Lq", "L_q")


class QueueExplainer(Worked):
    """Derivations for a queue: one mean from its law, and the others by Little's law."""

    def stationary(self) -> Derivation:
        """Solve the balance equations of the birth-death process."""
        worked, page = self._front._process.explain.stationary(), self._page()
        if hasattr(self._front, "_stream"):
            page.say(
                "Arrivals are Poisson and nobody waits, so the law depends on the service times "
                "only through their mean. Take them to be exponential."
            )
        return Derivation(worked.title, [*page.steps, *worked.steps], self._front.stationary())

    def _waited(self) -> Page:
        """Derive the mean wait."""
        front, page = self._front, self._page()
        page.steps += self.stationary().steps
        length, rate = _QUEUE.worth(front.mean_queue_length()), self._rate()
        page.say(
            "Under this law, the mean number waiting is", show=page.cases(length, length.value)
        )
        page.say("Customers are admitted at the rate", show=page.cases(rate, rate.value))
        self._conclude(page, "By Little's law,", _WAIT, over(length, rate), "mean_waiting_time")
        return page

    def _rate(self) -> Math:
        return Math("λ_eff", r"\lambda_{\text{eff}}", self._front.throughput())

    def _conclude(self, page: Page, words: str, name: Math, how: Math, question: str) -> Any:
        result = getattr(self._front, question)()
        if result.is_Piecewise:
            page.say(words, show=[equal(name.worth(result), how), *page.cases(name, result)])
        else:
            page.say(words, show=[equal(name.worth(result), how, result)])
        return result

    def mean_waiting_time(self) -> Derivation:
        """Derive Wq."""
        return Derivation("Mean wait", self._waited().steps, self._front.mean_waiting_time())

    def mean_queue_length(self) -> Derivation:
        """Derive Lq."""
        page, how = (
            self._waited(),
            times(self._rate(), _WAIT.worth(self._front.mean_waiting_time())),
        )
        result = self._conclude(page, "Little's law gives", _QUEUE, how, "mean_queue_length")
        return Derivation("Mean number waiting", page.steps, result)

    def _stayed(self) -> Page:
        front, page = self._front, self._waited()
        how = plus([_WAIT.worth(front.mean_waiting_time()), self._tidy(1 / front._station.service)])
        self._conclude(
            page, "Adding the mean service time,", self._letter("WT"), how, "mean_sojourn_time"
        )
        return page

    def mean_sojourn_time(self) -> Derivation:
        """Derive W."""
        steps = self._stayed().steps
        return Derivation("Mean time in the system", steps, self._front.mean_sojourn_time())

    def mean_number(self) -> Derivation:
        """Derive L."""
        page, how = (
            self._stayed(),
            times(self._rate(), self._letter("WT", self._front.mean_sojourn_time())),
        )
        result = self._conclude(page, "Little's law gives", self._letter("LN"), how, "mean_number")
        return Derivation("Mean number present", page.steps, result)


class _SingleServerExplainer(QueueExplainer):
    def _rate(self) -> Math:
        return formula(self._front.throughput())

    def _load(self) -> tuple[Page, Math]:
        page, rho = self._page(), self._letter("ρuU", self._front.utilization())
        page.say("The server is busy for the share of time", show=[equal(rho, rho.value)])
        return page, rho


class GeneralServiceExplainer(_SingleServerExplainer):
    """Derivations for M/G/1."""

    def stationary(self) -> Derivation:
        """Watch the queue at departures."""
        front, (page, rho) = self._front, self._load()
        z, result = sp.Symbol(self._letter("zxy").text), front.stationary()
        page.given = z < 1
        batch = letter("A").of(z, front._arrivals_in_service(z))
        page.say(
            "The number who arrive during one service has the generating function",
            show=[equal(batch, batch.value)],
        )
        whole = letter("P").of(z, result.pgf(z))
        how = over(times(minus(1, rho), minus(1, z), batch), minus(batch, z))
        page.say(
            "Each departure leaves one fewer than the last did (or none), and those arrivals. "
            "Departures see the law that arrivals see, which is the time average, so",
            show=[equal(whole, how, whole.value)],
        )
        return Derivation("Stationary distribution", page.steps, result)

    def _waited(self) -> Page:
        front, (page, rho) = self._front, self._load()
        square = Math("E[S²]", r"\operatorname{E}[S^2]", self._tidy(front._stream.time.square))
        page.say("The service time has the second moment", show=page.cases(square, square.value))
        rest = over(times(self._rate(), square), 2)
        wait = _WAIT.worth(front.mean_waiting_time())
        page.say(
            "Poisson arrivals see time averages. Each waits for the rest of the present service, "
            "and for the services of those in the queue, whom Little's law counts:",
            show=[equal(wait, plus([rest, times(rho, wait)]))],
        )
        how = over(times(self._rate(), square), times(2, minus(1, rho)))
        words = "This gives the formula of Pollaczek and Khinchine,"
        self._conclude(page, words, _WAIT, how, "mean_waiting_time")
        return page


class GeneralArrivalExplainer(_SingleServerExplainer):
    """Derivations for G/M/1."""

    def _ratio(self, page: Page) -> Math:
        front, z = self._front, sp.Symbol(self._letter("zxy").text)
        sigma = self._letter("σξη", front.waiting_probability())
        page.say(
            "The number of services that fit between two arrivals has the generating function",
            show=[equal(letter("B").of(z, pgf := front._services_between(z)), pgf)],
        )
        page.say(
            "So an arrival finds a geometric number, whose ratio is the root in (0, 1) of",
            show=[equal(sigma, letter("B").of(sigma, front._services_between(sigma.value)))],
        )
        page.say("That root is", show=page.cases(sigma, sigma.value))
        return sigma

    def waiting_probability(self) -> Derivation:
        """Watch the queue at arrivals."""
        sigma = self._ratio(page := self._page())
        return Derivation("Probability of waiting", page.steps, sigma.value)

    def stationary(self) -> Derivation:
        """Balance the crossings between neighbouring numbers."""
        (page, rho), result = self._load(), self._front.stationary()
        sigma, j = self._ratio(page), sp.Symbol(self._letter("jil").text)
        how = times(rho, minus(1, sigma), sigma.raised(j - 1, sigma.value ** (j - 1)))
        law = letter(result.name)
        page.say(
            "Arrivals that find one fewer are as frequent as departures from each number, so",
            show=[
                equal(law.at(0, value=result[0]), minus(1, rho)),
                equal(
                    law.at(j, value=result[j]), how, condition=j >= 1, note=remark("for", j >= 1)
                ),
            ],
        )
        return Derivation("Stationary distribution", page.steps, result)

    def _waited(self) -> Page:
        sigma = self._ratio(page := self._page())
        how = over(sigma, times(self._front._station.service, minus(1, sigma)))
        words = "Each customer who is found takes one mean service time, so"
        self._conclude(page, words, _WAIT, how, "mean_waiting_time")
        return page


class NetworkExplainer(Worked):
    """Derivations for a network: the traffic equations, and then the product form."""

    @property
    def _is_open(self) -> bool:
        return self._front._layout.customers is None

    def _traffic(self) -> tuple[Page, list[Math]]:
        front, page = self._front, self._page()
        name = self._letter("γΛa" if self._is_open else "veu")
        flows = [name.at(node, value=v) for node, v in zip(front.nodes, front._visits, strict=True)]
        routes = sorted(front._routes.items(), key=lambda route: route[0])
        inflows = [
            plus(w if i == OUTSIDE else times(w, flows[i]) for (i, j), w in routes if j == n)
            for n in range(len(flows))
        ]
        page.say(
            "What flows out of each node is what flows in:"
            if self._is_open
            else "The relative numbers of visits to the nodes satisfy",
            show=[equal(*sides) for sides in zip(flows, inflows, strict=True)],
        )
        page.say(
            "The solution is" if self._is_open else "One solution is",
            show=[equal(flow, flow.value) for flow in flows],
        )
        return page, flows

    def _product(self) -> Page:
        front, (page, _) = self._front, self._traffic()
        if self._is_open:
            page.say(
                "By Jackson's theorem, the nodes are independent in the steady state, and each has "
                "the law of a queue by itself with Poisson arrivals at that rate:",
                show=[front.stationary()],
            )
            return page
        if not isinstance(sums := front._sums, Counted):
            raise NoClosedFormError("there is no worked derivation for a symbolic population")
        size = int(front._region.reduce(front._layout.customers))
        totals = {n: sums.constant(n) for n in range(size + 1)}
        page.say(
            "A state's probability is in proportion to a product with one factor for each "
            "customer: its node's visits over the service rate with that many there. Over the "
            "states with n customers these products sum to G(n):",
            show=[equal(letter("G").of(n, total), total) for n, total in totals.items()],
        )
        return page

    def stationary(self) -> Derivation:
        """Solve the traffic equations, and multiply."""
        page, result = self._product(), self._front.stationary()
        if not self._is_open:
            page.say("Dividing by the last of these,", show=[result])
        return Derivation("Stationary distribution", page.steps, result)

    def throughput(self, node: Hashable) -> Derivation:
        """Solve the traffic equations; in a closed network, scale them."""
        front, result = self._front, self._front.throughput(node)
        if self._is_open:
            return Derivation("Throughput", self._traffic()[0].steps, result)
        page, size = self._product(), front._region.reduce(front._layout.customers)
        if size > 0:
            flow = self._traffic()[1][front._layout.place(node)]
            fewer, whole = (letter("G").of(n, front._sums.constant(n)) for n in (size - 1, size))
            how = over(times(flow, fewer), whole)
            page.say("The node completes services at the rate", show=[equal(how, result)])
        return Derivation("Throughput", page.steps, result)

    def mean_number(self, node: Hashable) -> Derivation:
        """Take the mean of the node's own law."""
        page, law = self._product(), self._front.marginal(node)
        j, result = sp.Symbol(self._letter("jil").text), law.mean()
        page.say("The number at this node has the law", show=[law])
        term = times(j, letter(law.name).of(j))
        page.say("Its mean is", show=page.cases(summed(term, j, result), result))
        return Derivation("Mean number at a node", page.steps, result)
