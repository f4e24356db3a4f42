"""The plant monitor's alarms against labelled anomalies.

With no argument, it scores a grid of settings on generated series. With a folder of `timestamp,value` tables and a
`windows.json` of labelled windows, it runs the monitor on each table as it is, and reports every alarm.
"""

import argparse
import csv
import itertools
import json
import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from matplotlib.figure import Figure

from harness import Record, each, run, save, table

PROGRAM = "examples/plant-monitor/main.dsl"
MINUTE, HOUR, DAY = 60, 3600, 86400
SERIES = 18


@dataclass(frozen=True)
class Span:
    """In seconds from the first reading."""

    start: float
    end: float

    def holds(self, time: float) -> bool:
        return self.start <= time <= self.end


def alarms(events: Sequence[Record], kind: str) -> list[Span]:
    """One sensor's alarms of a kind. One that never clears has no end."""
    raised, cleared = (
        [e["at"] for e in events if (e["concept"], e["kind"]) == (c, kind)] for c in ("raised", "cleared")
    )
    return [Span(*times) for times in itertools.zip_longest(raised, cleared, fillvalue=math.inf)]


def delay(window: Span, raised: Sequence[Span]) -> float | None:
    """From a window's start to the first alarm raised inside it. One that was already open does not count."""
    return next((alarm.start - window.start for alarm in raised if window.holds(alarm.start)), None)


def is_false(alarm: Span, windows: Sequence[Span]) -> bool:
    return not any(window.holds(alarm.start) for window in windows)


def generate(seed: int) -> tuple[list[Record], list[Span]]:
    """The facts for 90 days of a simulated machine with three faults and three glitches, and the faults' windows."""
    draw = random.Random(seed)
    period = [5 * MINUTE, 15 * MINUTE, HOUR][seed % 3]
    swing, wander, noise = draw.uniform(0, 2), draw.uniform(0.5, 1.5), draw.uniform(0.1, 0.8)
    deviation = math.sqrt(swing**2 / 3 + wander**2 + noise**2)
    memory = draw.choice([2, 12, 48]) * HOUR
    machine = {"length": 90 * DAY, "period": period, "swing": swing, "wander": wander, "noise": noise, "memory": memory}
    facts: list[Record] = [{"concept": "simulation", "id": 0, **machine}]
    windows = []
    for day in (15, 40, 65):
        start, length = (day + draw.uniform(0, 15)) * DAY, draw.uniform(6, 48) * HOUR
        size, ramp = draw.choice([-1, 1]) * draw.uniform(3, 8) * deviation, draw.uniform(0.01, 1) * length
        facts.append({"concept": "fault", "from": start, "length": length, "size": size, "ramp": ramp})
        facts.append({"concept": "fault", "from": (day + 20) * DAY, "length": period, "size": 1000})
        windows.append(Span(start, start + length))
    return facts, windows


def score(settings: tuple[int, float, int]) -> tuple[float, list[object]]:
    days, limit, debounce = settings
    sensor = {"concept": "sensor", "name": "the simulated machine", "baseline-span": days * DAY}
    limits = {"raise-above": limit, "clear-below": limit / 2, "debounce": debounce * MINUTE}
    delays, false = [], 0
    for seed in range(SERIES):
        facts, windows = generate(seed)
        raised = alarms(run(PROGRAM, [sensor | limits, *facts], seed), "excursion")
        delays += [delay(window, raised) for window in windows]
        false += sum(is_false(alarm, windows) for alarm in raised)
    found = [d for d in delays if d is not None]
    f1 = 2 * len(found) / (len(found) + len(delays) + false)
    median = f"{statistics.median(found) / HOUR:.1f}"
    return f1, [*settings, f"{len(found)} of {len(delays)}", false, median, f"{f1:.3f}"]


def tune() -> None:
    scores = each(score, itertools.product([7, 14, 28], [2.5, 3, 3.5, 4], [90, 210]))
    header = ["Baseline (days)", "Limit", "Debounce (min)", "Found", "False alarms", "Median delay (h)", "F1"]
    table(header, [row for _, row in sorted(scores, key=lambda scored: -scored[0])])


@dataclass(frozen=True)
class Outcome:
    name: str
    times: list[datetime]
    values: list[float]
    windows: list[Span]
    excursions: list[Span]
    silences: list[Span]

    def date(self, seconds: float) -> datetime:
        return self.times[-1] if math.isinf(seconds) else self.times[0] + timedelta(seconds=seconds)

    def stamp(self, seconds: float) -> str:
        return "never" if math.isinf(seconds) else f"{self.date(seconds):%Y-%m-%d %H:%M}"


def monitor(path: Path, labels: Sequence[Sequence[str]]) -> Outcome:
    events = run(PROGRAM, options=["--input", f"reading={path}", "--time-field", "timestamp"])
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    times = [datetime.fromisoformat(row["timestamp"]) for row in rows]
    windows = [Span(*((datetime.fromisoformat(end) - times[0]).total_seconds() for end in ends)) for ends in labels]
    values = [float(row["value"]) for row in rows]
    return Outcome(path.stem, times, values, windows, alarms(events, "excursion"), alarms(events, "silence"))


def report(o: Outcome) -> None:
    print(f"{o.name}: {len(o.values)} readings over {(o.times[-1] - o.times[0]).days} days\n")
    rows = []
    for window in o.windows:
        late = delay(window, o.excursions)
        found = "missed" if late is None else f"{late / HOUR:.1f}"
        rows.append([o.stamp(window.start), f"{(window.end - window.start) / HOUR:.0f}", found])
    table(["Window from", "Length (h)", "Delay (h)"], rows)
    table(
        ["Alarm", "Raised", "Cleared", "In a window"],
        [
            [kind, o.stamp(alarm.start), o.stamp(alarm.end), "no" if is_false(alarm, o.windows) else "yes"]
            for kind, raised in [("excursion", o.excursions), ("silence", o.silences)]
            for alarm in raised
        ],
    )
    false = sum(is_false(alarm, o.windows) for alarm in o.excursions)
    print(f"{len(o.excursions)} excursions, of which {false} are false; {len(o.silences)} silences\n")


def plot(outcomes: Sequence[Outcome]) -> None:
    figure = Figure(figsize=(10, 3 * len(outcomes)), layout="constrained")
    for axes, o in zip(figure.subplots(len(outcomes), squeeze=False)[:, 0], outcomes, strict=True):
        axes.plot(o.times, o.values, color="0.35", linewidth=0.4)
        for n, window in enumerate(o.windows):
            start, end = o.date(window.start), o.date(window.end)
            axes.axvspan(start, end, color="#fde68a", label=None if n else "labelled window")
        for label, marker, colour, raised in [
            ("excursion in a window", "v", "#1d4ed8", [a for a in o.excursions if not is_false(a, o.windows)]),
            ("false excursion", "x", "#dc2626", [a for a in o.excursions if is_false(a, o.windows)]),
            ("silence", "|", "black", o.silences),
        ]:
            dates = [o.date(alarm.start) for alarm in raised]
            axes.plot(dates, [max(o.values) + 4] * len(dates), marker, color=colour, label=label)
        axes.set(title=o.name.replace("_", " "), ylabel="value")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    save(figure, "plant-monitor")


def evaluate(folder: Path) -> None:
    labels = json.loads((folder / "windows.json").read_text())
    outcomes = [monitor(folder / Path(name).name, windows) for name, windows in labels.items()]
    for outcome in outcomes:
        report(outcome)
    plot(outcomes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    if folder := parser.parse_args().folder:
        evaluate(folder)
    else:
        tune()
