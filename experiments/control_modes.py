"""Which control mode wins where, and what a more specific plan changes (Hayes-Roth, sections 4 and 5)."""

import itertools
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from harness import BINARY, ROOT, Record, each, estimate, run, save, seed_options, table

COLOURS = {
    "planning": "#8ecae6",
    "reaction": "#f4a261",
    "dead-reckoning": "#b7e4c7",
    "reflex": "#f9e076",
    "strategic": "#cdb4db",
}
MODES = list(COLOURS)
ADAPTIVE = "adaptive"
UNCERTAINTIES = [0, 0.25, 0.5, 0.75, 1]
GATE_WIDTHS = [7, 5, 3, 1]
LEGS = 6
# The seconds that `slope.dsl` charges for a look and for a study.
LOOK, STUDY = 0.4, 0.2
PLANS = ["store", "clothing-store", "shoe-store", "good shoe-store", "good cheap shoe-store"]
COUNTED_CYCLES = 5_000
SPECIFICITY = "examples/control-modes/specificity.dsl"

Situation = tuple[float, int]
Runs = dict[str, list[Record]]


def race(course: Sequence[Record], seeds: range) -> Runs:
    """Each mode's runs, and the adaptive skier's. One seed gives all of them the same snow."""

    def runs(mode: str) -> list[Record]:
        drill = [] if mode == ADAPTIVE else [{"concept": "drill", "mode": mode}]
        return each(lambda seed: run("examples/control-modes/main.dsl", [*course, *drill], seed)[0], seeds)

    return {mode: runs(mode) for mode in [*MODES, ADAPTIVE]}


def times(runs: Sequence[Record], look: float = LOOK, study: float = STUDY) -> list[float]:
    """No mode reads the price of looking or studying, so its runs can be priced anew."""
    return [one["time"] + one["looks"] * (look - LOOK) + one["studies"] * (study - STUDY) for one in runs]


def differences(first: Sequence[float], second: Sequence[float]) -> list[float]:
    return [a - b for a, b in zip(first, second, strict=True)]


def ranked(runs: Runs, look: float = LOOK, study: float = STUDY) -> list[str]:
    return sorted(MODES, key=lambda mode: fmean(times(runs[mode], look, study)))


def draw_winners(axes: Axes, sweep: dict[Situation, Runs], look: float, study: float) -> None:
    for (uncertainty, width), runs in sweep.items():
        first, second = ranked(runs, look, study)[:2]
        lead = differences(times(runs[second], look, study), times(runs[first], look, study))
        is_clear = fmean(lead) > 2 * stdev(lead) / len(lead) ** 0.5
        x, y = GATE_WIDTHS.index(width), UNCERTAINTIES.index(uncertainty)
        hatch = None if is_clear else "//"
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=COLOURS[first], edgecolor="white", hatch=hatch))
        axes.text(x, y, "\n".join([*first.split("-"), f"{fmean(lead):.1f} s"]), ha="center", va="center", size=8)
    axes.set(xlim=(-0.5, len(GATE_WIDTHS) - 0.5), ylim=(-0.5, len(UNCERTAINTIES) - 0.5))
    axes.set_xticks(range(len(GATE_WIDTHS)), map(str, GATE_WIDTHS))
    axes.set_yticks(range(len(UNCERTAINTIES)), map(str, UNCERTAINTIES))
    axes.set_title(f"a look costs {look} s, a study {study} s", size=10)
    axes.set_xlabel("gate width (more constraint →)")


def plot(sweep: dict[Situation, Runs]) -> None:
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    for axes, factor in zip(panels, [0.5, 1, 2], strict=True):
        draw_winners(axes, sweep, LOOK * factor, STUDY * factor)
    panels[0].set_ylabel("uncertainty")
    figure.suptitle("The quickest mode, and its lead over the next")
    keys = [Patch(facecolor=colour, label=mode.replace("-", " ")) for mode, colour in COLOURS.items()]
    keys.append(Patch(facecolor="#cccccc", edgecolor="white", hatch="//", label="lead within two standard errors"))
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    save(figure, "control-modes")


def compare_modes(seeds: range) -> None:
    sweep = {
        (uncertainty, width): race(
            [{"concept": "stretch", "legs": LEGS, "uncertainty": uncertainty, "gate-width": width}], seeds
        )
        for uncertainty, width in itertools.product(UNCERTAINTIES, GATE_WIDTHS)
    }
    print(f"Mean seconds for {LEGS} legs\n")
    table(
        ["Uncertainty", "Gate width", *MODES, ADAPTIVE],
        ([*situation, *(f"{fmean(times(own)):.1f}" for own in runs.values())] for situation, runs in sweep.items()),
    )
    changing = race([], seeds)

    def summary(mode: str) -> list[str]:
        behind = [fmean(times(runs[mode])) / fmean(times(runs[ranked(runs)[0]])) - 1 for runs in sweep.values()]
        lag = differences(times(changing[mode]), times(changing[ADAPTIVE]))
        own = estimate(times(changing[mode]))
        return [mode, f"{fmean(behind):.1%}", f"{max(behind):.1%}", own, "" if mode == ADAPTIVE else estimate(lag)]

    header = ["Mode", "Behind each cell's best, mean", "At worst", "Changing course, s", "Behind adaptive, s"]
    table(header, map(summary, changing))
    plot(sweep)


def instructions(level: int, seed: int) -> int:
    """What the processor executes with the plan at weight 0. Such runs differ in nothing but their matching."""
    trial = json.dumps({"concept": "trial", "level": level, "weight": 0, "sales": COUNTED_CYCLES})
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder) / "counts"
        counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}"]
        options = ["--facts", "-", "--seed", str(seed), "--max-cycles", str(COUNTED_CYCLES)]
        command = [*counter, BINARY, "run", str(ROOT / SPECIFICITY), *options]
        subprocess.run(command, input=trial, capture_output=True, text=True, check=True)
        return int(re.findall(r"^summary: (\d+)", counts.read_text(), re.MULTILINE)[0])


def test_predictions(seeds: range) -> None:
    counted = each(lambda level: instructions(level, seeds[0]), range(len(PLANS) + 1))

    def row(level: int) -> list[str]:
        runs = each(lambda seed: run(SPECIFICITY, [{"concept": "trial", "level": level}], seed)[0], seeds)
        return [
            f"`{PLANS[level - 1]}`",
            f"{(counted[level] - counted[0]) / COUNTED_CYCLES:,.0f}",
            estimate([one["ran"] for one in runs], 0),
            estimate([100 * (1 - one["ran"] / one["possible"]) for one in runs]),
            estimate([100 * one["fitting-ran"] / one["fitting"] for one in runs]),
            estimate([one["delay"] / one["fitting-ran"] for one in runs], 2),
        ]

    header = [
        "`survey-sale at`",
        "Match instructions a cycle",
        "Cycles",
        "Ignored, %",
        "Favoured that ran, %",
        "Their wait, s",
    ]
    table(header, map(row, range(1, len(PLANS) + 1)))


def main() -> None:
    seeds = seed_options(__doc__, 30)
    if not shutil.which("valgrind"):
        raise SystemExit("this experiment counts instructions with `valgrind`, which is not installed")
    compare_modes(seeds)
    test_predictions(seeds)


if __name__ == "__main__":
    main()
