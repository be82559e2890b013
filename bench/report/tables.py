"""The results as Markdown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from results import Results, number, rate
from targets import BRIDGED, Outcome, bridge_outcomes, outcomes

IN_MEMORY = ("64 B", "64 B, depth 10", "4 KiB", "1 MiB", "8 writers")
ROUND_TRIPS = ("round trip", "round trip, one CPU")
JOURNALED = tuple(
    f"journaled, {course}"
    for course in ("1 writer", "32 writers", "writer and reader", "transactions")
)
ROUTED = ("routed, 64 B", "routed, journaled")

# Each name in braces is a course, an entrant and a measure.
SENTENCES = (
    (
        "Attaching takes {attach|empty hub|us} µs; {attach|idle queues|us} µs beside the idle queues, "
        "and {attach|many processes|us} µs beside the crowd."
    ),
    (
        "An empty hub takes {empty hub|region|MB} MB of shared memory, "
        "and {empty hub|process|MB} MB of each process's own."
    ),
    (
        "A crowd of {crowd|processes|count} processes attaches and connects in "
        "{crowd|all connected|s} s. Each uses {crowd|waiting reader|percent}% of a CPU while it waits, "
        "and a message passes through them at {crowd|hop|us} µs a hop."
    ),
    (
        "A backlog of {backlog|size|GB} GB is written at {backlog|written|MB/s} MB/s and drained at "
        "{backlog|drained|MB/s} MB/s. The region peaks at {backlog|drained|region MB} MB, the process "
        "at {backlog|drained|process MB} MB and the files at {backlog|written|disk MB} MB. "
        "Afterwards the files have {backlog|left|MB} MB, of which the index file is {backlog|index|MB}."
    ),
    (
        "Recovery from a cold cache reads {recovery|messages|count} messages "
        "at {recovery|written singly|rate} a second, or at {recovery|written in transactions|rate} "
        "if they were written in transactions."
    ),
    *(
        f"{title} {{{course}|messages|count}} messages pass. The files peak at "
        f"{{{course}|first half|disk MB}} MB in the first half and "
        f"{{{course}|second half|disk MB}} in the second, the region at "
        f"{{{course}|first half|region MB}} and {{{course}|second half|region MB}}, the process at "
        f"{{{course}|first half|process MB}} and {{{course}|second half|process MB}}."
        for course, title in (
            ("steady", "Under steady traffic"),
            ("steady, old messages", "With old messages left,"),
        )
    ),
)


def table(title: str, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        lines = ["| " + " | ".join(cells) + " |" for cells in (heads, *rows)]
        yield "\n".join([f"### {title}\n", lines[0], "|---" * len(heads) + "|", *lines[1:]])


def cell(
    results: Results, course: str, entrant: str, measure: str, show: Callable[[float], str]
) -> str:
    figure = results.figure(course, entrant, measure)
    if not figure:
        return "cannot" if results.turns(course, entrant, "absent") else ""
    text = show(figure.median)
    if figure.least != figure.greatest:
        text += f" ({show(figure.least)}–{show(figure.greatest)})"
    if depth := results.median(course, entrant, "depth"):
        text += f" at depth {depth:.0f}"
    return text


def entrants_of(results: Results, courses: Sequence[str]) -> list[str]:
    names = {name for course in courses for name in results.entrants(course)}
    return sorted(names, key=lambda name: (not name.startswith("IQR"), "Bare" in name, name))


def rates(results: Results, title: str, courses: Sequence[str]) -> Iterator[str]:
    run = [course for course in courses if results.entrants(course)]
    rows = [
        [name, *(cell(results, course, name, "rate", rate) for course in run)]
        for name in entrants_of(results, run)
    ]
    heads = [re.sub("^(journaled|routed|NATS), ", "", course) for course in run]
    yield from table(title, ["", *heads], rows)


def round_trips(results: Results) -> Iterator[str]:
    def cells(course: str, name: str) -> list[str]:
        tails = (results.median(course, name, measure) for measure in ("p99", "p99.9"))
        median = cell(results, course, name, "p50", number)
        return [median, *(number(tail) if tail else "" for tail in tails)]

    rows = [
        [name, *(text for course in ROUND_TRIPS for text in cells(course, name))]
        for name in entrants_of(results, ROUND_TRIPS)
    ]
    heads = ["", "p50", "p99", "p99.9", "One CPU: p50", "p99", "p99.9"]
    yield from table("Round trips, in µs", heads, rows)


def depths(results: Results) -> Iterator[str]:
    ways = results.entrants("depth")
    columns = sorted({depth for way in ways for depth in results.measures("depth", way)}, key=int)

    def microseconds(nanoseconds: float) -> str:
        return number(nanoseconds / 1000)

    rows = [
        [title.format(way), *(cell(results, course, way, at, microseconds) for at in columns)]
        for course, title in (
            ("depth", "A write and a read {}"),
            ("first read", "The first read {}"),
        )
        for way in ways
    ]
    yield from table("Cost at each depth, in µs", ["", *(f"{int(at):,}" for at in columns)], rows)


class Medians(dict[str, str]):
    """For `str.format_map`. A figure that was not measured is a `KeyError`."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def __missing__(self, name: str) -> str:
        median = self.results.median(*name.split("|"))
        if median is None:
            raise KeyError(name)
        return number(median)


def scale(results: Results) -> Iterator[str]:
    lines = []
    for sentence in SENTENCES:
        try:
            lines.append("- " + sentence.format_map(Medians(results)))
        except KeyError:
            continue
    if lines:
        yield "\n".join(["### Scale\n", *lines])


def targets(title: str, reached: Sequence[Outcome]) -> Iterator[str]:
    verdicts = [
        [outcome.what, outcome.target, outcome.reached, "met" if outcome.is_met else "**missed**"]
        for outcome in reached
    ]
    yield from table(title, ["", "Target", "Reached", ""], verdicts)


def section(results: Results, parts: Sequence[str]) -> str:
    """Empty if the run has none of its figures."""
    return "\n\n".join([" ".join(results.remarks), *parts]) + "\n" if parts else ""


def markdown(results: Results) -> str:
    parts = [
        *targets("Targets", outcomes(results)),
        *rates(results, "In memory, in messages a second", IN_MEMORY),
        *round_trips(results),
        *rates(results, "Journaled, in messages a second", JOURNALED),
        *rates(results, "Through two routers, in messages a second", ROUTED),
        *depths(results),
        *scale(results),
    ]
    return section(results, parts)


def bridge_markdown(results: Results) -> str:
    parts = [
        *targets("The bridge's targets", bridge_outcomes(results)),
        *rates(results, "Through the bridge, in messages a second", BRIDGED),
    ]
    return section(results, parts)
