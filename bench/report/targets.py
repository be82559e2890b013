"""What IQR aims for, and how far a run got."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from results import Results, number, rate

KERNEL_QUEUES = ("POSIX queue", "System V queue")
KERNEL_PATHS = (*KERNEL_QUEUES, "Pipe", "Unix socket")
PEERS = (*KERNEL_PATHS, "ZeroMQ", "Boost", "SQLite", "Redis")
BRIDGED = tuple(
    f"NATS, {way} {servers}" for servers in ("1 server", "3 servers") for way in ("to", "from")
)


@dataclass(frozen=True)
class Outcome:
    what: str
    target: str
    reached: str
    is_met: bool


@dataclass(frozen=True)
class Contest:
    """IQR against the best of some rivals, each in its best setting."""

    course: str
    rivals: tuple[str, ...]
    ratio: float
    measure: str = "rate"
    entrant: str = "IQR"
    with_polling: bool = True

    def judge(self, results: Results) -> Outcome | None:
        names = [*self.rivals, *(f"{name}, polling" for name in self.rivals if self.with_polling)]
        medians = {
            name: median
            for name in names
            if (median := results.median(self.course, name, self.measure)) is not None
        }
        own = results.median(self.course, self.entrant, self.measure)
        if own is None or not medians:
            return None
        is_rate = self.measure == "rate"
        best = (max if is_rate else min)(medians, key=lambda name: medians[name])
        ratio = own / medians[best]
        return Outcome(
            f"{self.course}: {self.entrant} against {best}{'' if self.with_polling else ', waiting'}",
            f"{'≥' if is_rate else '≤'} {self.ratio:g}×",
            f"{number(ratio)}×",
            ratio >= self.ratio if is_rate else ratio <= self.ratio,
        )


CONTESTS = (
    Contest("64 B", KERNEL_QUEUES, 15),
    Contest("64 B", ("ZeroMQ",), 3),
    Contest("64 B", ("Boost",), 3),
    Contest("64 B", ("IQR",), 0.6, entrant="IQR through PAMS"),
    Contest("64 B", ("IQR",), 0.5, entrant="IQR through MQI"),
    Contest("64 B", ("IQR",), 0.67, entrant="IQR beside idle queues"),
    Contest("4 KiB", PEERS, 1),
    Contest("4 KiB", ("Bare ring",), 0.7),
    Contest("1 MiB", PEERS, 1),
    Contest("1 MiB", ("Bare ring",), 0.7),
    Contest("8 writers", KERNEL_PATHS, 10),
    Contest("round trip", KERNEL_QUEUES, 0.1, "p50", with_polling=False),
    Contest("round trip, one CPU", KERNEL_QUEUES, 1, "p50"),
    Contest("journaled, 1 writer", ("Bare sync",), 0.9),
    Contest("journaled, 1 writer", PEERS, 1),
    Contest("journaled, 32 writers", ("Bare group commit",), 0.8),
    Contest("journaled, 32 writers", ("Redis",), 1.5),
    Contest("journaled, writer and reader", ("Redis",), 1),
    Contest("journaled, transactions", ("IQR",), 0.67, entrant="IQR beside idle queues"),
)


def transactions(results: Results) -> Iterator[Outcome]:
    course = "journaled, transactions"
    own, bare = (results.median(course, name, "rate") for name in ("IQR", "Bare sync"))
    if own and bare:
        reached = f"{rate(own)}/s, {number(own / bare)}×"
        target = "≥ 500 k/s or 0.5× Bare sync"
        yield Outcome(course, target, reached, own >= min(500_000, bare / 2))


def routed(results: Results) -> Iterator[Outcome]:
    """With a delay, the target is half of what it is without."""
    zeromq = results.median("routed, 64 B", "ZeroMQ", "rate")
    for entrant, share in (("IQR", 1), ("IQR with 50 ms each way", 0.5)):
        if own := results.median("routed, 64 B", entrant, "rate"):
            least, target, reached = share * 1e6, f"≥ {rate(share * 1e6)}/s", f"{rate(own)}/s"
            if zeromq:
                least = min(least, share * zeromq / 2)
                target += f" or {share / 2:g}× ZeroMQ"
                reached += f", {number(own / zeromq)}×"
            yield Outcome(f"routed, 64 B: {entrant}", target, reached, own >= least)
        if own := results.median("routed, journaled", entrant, "rate"):
            least = share * 50_000
            what = f"routed, journaled: {entrant}"
            yield Outcome(what, f"≥ {rate(least)}/s", f"{rate(own)}/s", own >= least)


def at_most(what: str, value: float | None, limit: float, unit: str) -> Iterator[Outcome]:
    if value is not None:
        yield Outcome(what, f"≤ {limit:g}{unit}", f"{number(value)}{unit}", value <= limit)


def scale(results: Results) -> Iterator[Outcome]:
    for way in ("in order", "in order with ids"):
        depths = results.measures("depth", way)
        if costs := [results.median("depth", way, depth) or 0 for depth in depths]:
            what = f"cost {way} at depths up to {int(depths[-1]):,}, against depth 10"
            yield from at_most(what, max(costs) / costs[0], 1.5, "×")
    attaches = [results.median("attach", hub, "us") or 0 for hub in results.entrants("attach")]
    yield from at_most("attaching", max(attaches, default=None), 1000, " µs")
    parts = [results.median("empty hub", part, "MB") or 0 for part in results.entrants("empty hub")]
    yield from at_most("an empty hub's memory", sum(parts) if parts else None, 1, " MB")
    waiting = results.median("crowd", "waiting reader", "percent")
    yield from at_most("a waiting reader's CPU", waiting, 0.1, "%")
    if recovered := results.median("recovery", "written singly", "rate"):
        yield Outcome("recovery", "≥ 1 M/s", f"{rate(recovered)}/s", recovered >= 1e6)
    for course in ("steady", "steady, old messages"):
        growths = [
            (results.median(course, "second half", measure) or 0) / first
            for measure in results.measures(course, "first half")
            if (first := results.median(course, "first half", measure))
        ]
        what = f"{course}: disk and memory, second half against first"
        yield from at_most(what, max(growths, default=None), 1.1, "×")


def outcomes(results: Results) -> list[Outcome]:
    contests = [outcome for contest in CONTESTS if (outcome := contest.judge(results))]
    return [*contests, *transactions(results), *routed(results), *scale(results)]


def bridge_outcomes(results: Results) -> list[Outcome]:
    contests = (Contest(course, ("NATS client",), 0.7) for course in BRIDGED)
    return [outcome for contest in contests if (outcome := contest.judge(results))]
