"""The words for the reasons of queues and networks."""

from sympy import Expr

from exactmarkov.document.equations import (
    Math,
    equal,
    letter,
    minus,
    over,
    plus,
    remark,
    summed,
    times,
)
from exactmarkov.model.network import Stations
from exactmarkov.model.traffic import OUTSIDE
from exactmarkov.results.entries import Z
from exactmarkov.solve.applied import networks, queues
from exactmarkov.teach.explain.page import Page, write


def _number(page: Page, waiting: bool, value: Expr) -> Math:
    return (Math("Lq", "L_q") if waiting else page.unused("LN")).worth(value)


def _time(page: Page, waiting: bool, value: Expr) -> Math:
    return (Math("Wq", "W_q") if waiting else page.unused("WT")).worth(value)


def _rho(page: Page, value: Expr) -> Math:
    return page.unused("ρuU").worth(value)


def _sigma(page: Page, value: Expr) -> Math:
    return page.unused("σξη").worth(value)


def _conclude(page: Page, words: str, name: Math, how: Math) -> None:
    if name.value.is_Piecewise:
        page.say(words, show=[equal(name, how), *page.cases(name, name.value)])
    else:
        page.say(words, show=[equal(name, how, name.value)])


@write.register
def _insensitivity(reason: queues.Insensitivity, page: Page) -> None:
    page.say(
        "Arrivals are Poisson and nobody waits, so the law depends on the service times only "
        "through their mean. Take them to be exponential."
    )


@write.register
def _mean_of_law(reason: queues.MeanOfLaw, page: Page) -> None:
    page.say(
        f"Under this law, the mean number {'waiting' if reason.waiting else 'present'} is",
        show=page.cases(_number(page, reason.waiting, reason.number), reason.number),
    )


@write.register
def _littles_law(reason: queues.LittlesLaw, page: Page) -> None:
    number = _number(page, reason.waiting, reason.number)
    time = _time(page, reason.waiting, reason.time)
    if reason.to_time:
        rate = Math("λ_eff", r"\lambda_{\text{eff}}", reason.rate)
        page.say("Customers are admitted at the rate", show=page.cases(rate, reason.rate))
        _conclude(page, "By Little's law,", time, over(number, rate))
    else:
        _conclude(page, "Little's law gives", number, times(reason.rate, time))


@write.register
def _service_added(reason: queues.ServiceAdded, page: Page) -> None:
    how = plus([_time(page, True, reason.wait), reason.service])
    _conclude(page, "Adding the mean service time,", _time(page, False, reason.stay), how)


@write.register
def _found_busy(reason: queues.FoundBusy, page: Page) -> None:
    page.say(
        "Arrivals find each number in proportion to its share of time and their rate there. "
        "One who is admitted waits if every server is busy, which has the probability",
        show=page.cases(page.unused("CDU").worth(reason.probability), reason.probability),
    )


@write.register
def _patient(reason: queues.Patient, page: Page) -> None:
    page.say("Nobody gives up in this queue, so the probability is 0.")


@write.register
def _abandoning(reason: queues.Abandoning, page: Page) -> None:
    offered = page.unused("Λγa").worth(reason.offered)
    page.say(
        "Customers come, admitted or not, at the rate", show=page.cases(offered, offered.value)
    )
    how = over(times(reason.patience, _number(page, True, reason.waiting)), offered)
    share = Math("P(gives up)", r"P(\text{gives up})", reason.share)
    _conclude(page, "Each one who waits gives up at the same rate, so", share, how)


@write.register
def _load(reason: queues.Load, page: Page) -> None:
    rows = [equal(_rho(page, reason.rho), reason.rho)]
    page.say("The server is busy for the share of time", show=rows)


@write.register
def _at_departures(reason: queues.AtDepartures, page: Page) -> None:
    z = page.symbol("zxy")
    page.given = z < 1
    batch = letter("A").of(z, reason.batch.xreplace({Z: z}))
    page.say(
        "The number who arrive during one service has the generating function",
        show=[equal(batch, batch.value)],
    )
    whole = letter("P").of(z, reason.law.pgf(z))
    how = over(times(minus(1, _rho(page, reason.rho)), minus(1, z), batch), minus(batch, z))
    page.say(
        "Each departure leaves one fewer than the last did (or none), and those arrivals. "
        "Departures see the law that arrivals see, which is the time average, so",
        show=[equal(whole, how, whole.value)],
    )


@write.register
def _residual_service(reason: queues.ResidualService, page: Page) -> None:
    rho, wait = _rho(page, reason.rho), _time(page, True, reason.wait)
    square = Math("E[S²]", r"\operatorname{E}[S^2]", reason.square)
    work = times(reason.rate, square)
    page.say("The service time has the second moment", show=page.cases(square, reason.square))
    page.say(
        "Poisson arrivals see time averages. Each waits for the rest of the present service, "
        "and for the services of those in the queue, whom Little's law counts:",
        show=[equal(wait, plus([over(work, 2), times(rho, wait)]))],
    )
    how = over(work, times(2, minus(1, rho)))
    _conclude(page, "This gives the formula of Pollaczek and Khinchine,", wait, how)


@write.register
def _at_arrivals(reason: queues.AtArrivals, page: Page) -> None:
    z, sigma = page.symbol("zxy"), _sigma(page, reason.sigma)
    pgf = reason.services.xreplace({Z: z})
    page.say(
        "The number of services that fit between two arrivals has the generating function",
        show=[equal(letter("B").of(z, pgf), pgf)],
    )
    page.say(
        "So an arrival finds a geometric number, whose ratio is the root in (0, 1) of",
        show=[equal(sigma, letter("B").of(sigma, pgf.xreplace({z: reason.sigma})))],
    )
    page.say("That root is", show=page.cases(sigma, reason.sigma))


@write.register
def _crossings(reason: queues.Crossings, page: Page) -> None:
    rho, sigma, j = _rho(page, reason.rho), _sigma(page, reason.sigma), page.symbol("jil")
    how = times(rho, minus(1, sigma), sigma.raised(j - 1, reason.sigma ** (j - 1)))
    first, others = (page.law.at(k, value=reason.law[k]) for k in (0, j))
    page.say(
        "Arrivals that find one fewer are as frequent as departures from each number, so",
        show=[
            equal(first, minus(1, rho)),
            equal(others, how, condition=j >= 1, note=remark("for", j >= 1)),
        ],
    )


@write.register
def _services_ahead(reason: queues.ServicesAhead, page: Page) -> None:
    sigma = _sigma(page, reason.sigma)
    words = "Each customer who is found takes one mean service time, so"
    how = over(sigma, times(reason.rate, minus(1, sigma)))
    _conclude(page, words, _time(page, True, reason.wait), how)


def _flows(page: Page, network: Stations) -> list[Math]:
    name = page.unused("γΛa" if network.customers is None else "veu")
    return [name.at(node, value=v) for node, v in zip(network.nodes, network.visits, strict=True)]


@write.register
def _traffic(reason: networks.Traffic, page: Page) -> None:
    flows, routes = _flows(page, reason.network), sorted(reason.network.routes.items())
    inflows = [
        plus(w if i == OUTSIDE else times(w, flows[i]) for (i, j), w in routes if j == n)
        for n in range(len(flows))
    ]
    balance, solution = "The relative numbers of visits to the nodes satisfy", "One solution is"
    if reason.network.customers is None:
        balance, solution = "What flows out of each node is what flows in:", "The solution is"
    page.say(balance, show=[equal(*sides) for sides in zip(flows, inflows, strict=True)])
    page.say(solution, show=[equal(flow, flow.value) for flow in flows])


@write.register
def _jackson(reason: networks.IndependentNodes, page: Page) -> None:
    page.say(
        "By Jackson's theorem, the nodes are independent in the steady state, and each has the "
        "law of a queue by itself with Poisson arrivals at that rate:",
        show=[reason.law],
    )


def _totals(totals: list[Expr]) -> list[Math]:
    return [letter("G").of(n, total) for n, total in enumerate(totals)]


@write.register
def _convolution(reason: networks.Convolution, page: Page) -> None:
    page.say(
        "A state's probability is in proportion to a product with one factor for each customer: "
        "its node's visits over the service rate with that many there. Over the states with n "
        "customers these products sum to G(n):",
        show=[equal(total, total.value) for total in _totals(reason.totals)],
    )
    if reason.law is not None:
        page.say("Dividing by the last of these,", show=[reason.law])


@write.register
def _scaled_visits(reason: networks.ScaledVisits, page: Page) -> None:
    *_, fewer, whole = _totals(reason.totals)
    how = over(times(_flows(page, reason.network)[reason.place], fewer), whole)
    page.say("The node completes services at the rate", show=[equal(how, reason.throughput)])


@write.register
def _sum_over_nodes(reason: networks.SumOverNodes, page: Page) -> None:
    total = _number(page, False, reason.total)
    means = [total.at(node, value=mean) for node, mean in reason.means.items()]
    rows = [row for mean in means for row in page.cases(mean, mean.value)]
    page.say("The mean numbers at the nodes are", show=rows)
    _conclude(page, "In all,", total, plus(means))


@write.register
def _mean_at_node(reason: networks.MeanAtNode, page: Page) -> None:
    j = page.symbol("jil")
    page.say("The number at this node has the law", show=[reason.law])
    mean = summed(times(j, letter(reason.law.name).of(j)), j, reason.mean)
    page.say("Its mean is", show=page.cases(mean, reason.mean))
