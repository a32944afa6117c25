"""The words for the laws of waits, of times in the system and of busy periods."""

from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.document.equations import Math, equal, formula, minus, over, plus, span, times
from exactmarkov.solve.applied import busy_periods, waits
from exactmarkov.teach.explain.page import Page, write
from exactmarkov.transforms.inversion import FREQUENCY


def _starred(page: Page, name: str) -> Math:
    stem = page.unused(name + "XY")
    return Math(f"{stem.text}*", f"{stem.latex}^{{*}}")


def _transform(page: Page, name: str, value: Expr) -> Math:
    """Write W*(s), for a value in `FREQUENCY`."""
    s = page.symbol("su")
    return _starred(page, name).of(s, value.xreplace({FREQUENCY: s}))


@write.register
def _nobody_waits(reason: waits.NobodyWaits, page: Page) -> None:
    page.say("Each customer finds a free server, and stays for one service.")


@write.register
def _others_ahead(reason: waits.OthersAhead, page: Page) -> None:
    m = page.symbol("mil")
    found = reason.found.xreplace({K: m})
    page.say(
        "Follow one customer who has to wait. The number ",
        m,
        " of others who are already waiting has, ",
        span(m, S.Zero, reason.most)[1],
        ", the law",
        show=page.cases(page.unused("bqa").at(m), found),
    )
    if reason.patience == 0:
        page.say(
            "Services end at the rate ",
            reason.speed,
            ", so the wait is a sum of ",
            m + 1,
            " independent exponential times of that rate. It has the transform ",
            (reason.speed / (reason.speed + page.symbol("su"))) ** (m + 1),
            ", which is to be averaged over that law.",
        )
    else:
        page.say(
            "With ",
            m,
            " ahead, the customer moves up at the rate ",
            reason.speed + m * reason.patience,
            " and gives up at the rate ",
            reason.patience,
            ". The wait ends with giving up, or with the move from the head of the line.",
        )
    if reason.with_service:
        page.say("One who is served stays for one more service time, independent of the wait.")


@write.register
def _workload(reason: waits.Workload, page: Page) -> None:
    page.say(
        "Poisson arrivals see time averages, so a customer waits for the work that is present. "
        "That is a geometric number of residual service times, with the ratio ",
        reason.rho,
        ".",
    )
    if reason.service is None:
        page.say("Each moment of the wait thus follows from the next one of the service time.")
        return
    s = page.symbol("su")
    service = _transform(page, "S", reason.service)
    wait = _transform(page, "W", reason.wait.transform(FREQUENCY))
    how = over(times(minus(1, reason.rho), s), minus(s, times(reason.rate, minus(1, service))))
    page.say("The service time has the transform", show=[equal(service, service.value)])
    page.say("This gives the formula of Pollaczek and Khinchine,", show=[equal(wait, how)])
    if reason.with_service:
        page.say("The service is independent of the wait, so their transforms multiply.")


@write.register
def _one_to_none(reason: busy_periods.OneToNone, page: Page) -> None:
    page.say("A busy period is the time in which the number present first goes from 1 to 0.")


@write.register
def _takacs(reason: busy_periods.Takacs, page: Page) -> None:
    s, z = page.symbol("su"), page.symbol("zxy")
    name = "A" if reason.of_arrivals else "S"
    point = plus([s, times(reason.rate, minus(1, z))])
    equation = [" ", z, " = ", _starred(page, name).of(point)]
    if reason.of_arrivals:
        page.say(
            "Count the services between arrivals. By Takács's theorem, the busy period has the "
            "transform ",
            minus(1, over(s, point)),
            ", where",
            *equation,
            " is the root below 1.",
        )
    else:
        page.say(
            "A busy period is one service, and then an independent busy period for each customer "
            "who arrives during it. So its transform is the root below 1 of",
            *equation,
            ".",
        )
    if reason.transform is not None:
        given = _transform(page, name, reason.transform)
        page.say("Here", show=[equal(given, given.value)])


@write.register
def _law_of_time(reason: waits.LawOfTime, page: Page) -> None:
    time = page.unused(reason.letter + "XY")
    if reason.transform is not None:
        transform = _transform(page, reason.letter, reason.transform)
        page.say("In all, the transform is", show=page.cases(transform, transform.value))
    mean = Math(f"E[{time.text}]", rf"\operatorname{{E}}[{time.latex}]")
    page.say("The mean is", show=page.cases(mean, reason.mean))
    if reason.tail is not None:
        t = formula(page.symbol("txy"))
        event = Math(f"P({time.text} > {t.text})", rf"P({time.latex} > {t.latex})")
        rows = page.cases(event, reason.tail.xreplace({K: t.value}))
        page.say("Inverting the transform gives", show=rows)
