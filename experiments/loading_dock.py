"""The loading dock: the paper's five types of forklift beside its tables, and the forklift with all layers."""

import argparse
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from harness import each, estimate, run, table

FULL = 0
ASKS_ONLY = 6
TYPES = (1, 2, 3, 4, 5)
CREWS = (3, 6, 9)
# A run that is still going then counts as unfinished. A tick is a second.
LIMIT = 100_000

# Steps and conflicts per forklift in tables 12.1 to 12.3 of Müller and Pischel's report, by type, forklifts and
# clustering. Its figures for type 5 are those of the first forklift to finish, and are left out.
PAPER = {
    (1, 3, False): (58, 1.7),
    (1, 3, True): (98.7, 3),
    (2, 3, False): (156.7, 1.7),
    (2, 3, True): (173, 2.8),
    (3, 3, False): (102.7, 0),
    (4, 3, False): (185.7, 0),
    (1, 6, False): (84.7, 2.2),
    (1, 6, True): (127.2, 4.8),
    (2, 6, False): (134.3, 2.8),
    (2, 6, True): (113.2, 3.7),
    (1, 9, False): (85.9, 3.2),
    (1, 9, True): (127.2, 8.2),
    (2, 9, False): (178.8, 4.1),
    (2, 9, True): (236.9, 9.7),
}


@dataclass(frozen=True)
class Outcome:
    """One run. Steps and conflicts are means over the forklifts, each until it has delivered its box."""

    complete: bool
    steps: float
    conflicts: float
    steps_until_parked: float
    ticks: float


def trial(kind: int, forklifts: int, clustered: bool, seed: int) -> Outcome:
    fact = {"concept": "trial", "name": "dock", "type": kind, "forklifts": forklifts, "clustered": clustered}
    events = run("examples/loading-dock/main.dsl", [fact | {"talkative": False}], seed, ["--until", f"{LIMIT}s"])
    boxes = [event for event in events if event["concept"] == "delivered"]
    tallies = [event for event in events if event["concept"] == "tally"]
    loaded = [tally for tally in tallies if not tally["parked"]]
    last = {tally["forklift"]: tally for tally in tallies}.values()
    return Outcome(
        complete=sorted(box["box"] for box in boxes) == list(range(1, forklifts + 1))
        and all(tally["parked"] for tally in last),
        steps=statistics.fmean(tally["steps"] for tally in loaded),
        conflicts=statistics.fmean(tally["conflicts"] for tally in loaded),
        steps_until_parked=statistics.fmean(tally["steps"] for tally in last),
        ticks=max(box["at"] for box in boxes),
    )


def trials(kind: int, forklifts: int, clustered: bool, seeds: range) -> list[Outcome]:
    return each(lambda seed: trial(kind, forklifts, clustered, seed), seeds)


def name(kind: int) -> str:
    return {FULL: "full", ASKS_ONLY: "asks only"}.get(kind, str(kind))


def finished(outcomes: Sequence[Outcome]) -> str:
    return f"{sum(outcome.complete for outcome in outcomes)} of {len(outcomes)}"


def compare_types(seeds: range) -> None:
    rows = []
    for forklifts in CREWS:
        for kind in (*TYPES, FULL):
            row: list[object] = [forklifts, name(kind)]
            both = []
            for clustered in (False, True):
                outcomes = trials(kind, forklifts, clustered, seeds)
                both += outcomes
                steps, conflicts = (f" ({value})" for value in PAPER.get((kind, forklifts, clustered), ("", "")))
                row.append(estimate([outcome.steps for outcome in outcomes], 0) + steps.replace(" ()", ""))
                row.append(estimate([outcome.conflicts for outcome in outcomes]) + conflicts.replace(" ()", ""))
            rows.append([*row, finished(both)])
    print(f"Per forklift, over {len(seeds)} seeds, with the paper's figure in brackets:\n")
    header = ["Spread: steps", "Conflicts", "Clustered: steps", "Conflicts"]
    table(["Forklifts", "Type", *header, "Complete"], rows)


def compare_full(seeds: range) -> None:
    full, plain = (trials(kind, 9, True, seeds) for kind in (FULL, 2))
    asking = trials(ASKS_ONLY, 9, True, seeds[:100])
    print("Nine forklifts with clustered tasks:\n")
    table(
        ["Type", "Complete", "Steps", "Steps until parked", "Conflicts", "Ticks to the last box", "Worst"],
        [
            [
                name(kind),
                finished(outcomes),
                estimate([outcome.steps for outcome in outcomes]),
                estimate([outcome.steps_until_parked for outcome in outcomes]),
                estimate([outcome.conflicts for outcome in outcomes]),
                estimate([outcome.ticks for outcome in outcomes], 0),
                max(outcome.ticks for outcome in outcomes),
            ]
            for kind, outcomes in ((FULL, full), (ASKS_ONLY, asking), (2, plain))
        ],
    )
    wins = sum(ours.steps < theirs.steps for ours, theirs in zip(full, plain, strict=True))
    print(f"The full forklifts took fewer steps on {wins} of {len(seeds)} seeds.")
    if stuck := [seed for seed, outcome in zip(seeds, full, strict=True) if not outcome.complete]:
        raise SystemExit(f"the full forklifts did not finish with the seeds {stuck}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30, help="runs for each cell of the paper's tables; 0 skips them")
    parser.add_argument("--full-runs", type=int, default=1000, help="runs of the full forklifts; 0 skips them")
    parser.add_argument("--first-seed", type=int, default=1)
    options = parser.parse_args()
    if options.seeds > 0:
        compare_types(range(options.first_seed, options.first_seed + options.seeds))
    if options.full_runs > 0:
        compare_full(range(options.first_seed, options.first_seed + options.full_runs))


if __name__ == "__main__":
    main()
