"""Durfee and Montgomery's 36 experiments, and how well a robot chooses the level of coordination by itself."""

import argparse
import json
import random
import subprocess
from collections.abc import Sequence
from statistics import fmean

from harness import BINARY, ROOT, Record, each, estimate, run, table

LEVELS = ["abstract", "intermediate", "detailed"]
DIMENSIONS = [None, "temporal", "spatial"]
PACES = [1, 2, 5, 20, 50]
REPORTED = range(100)
TUNING = range(1000, 1100)
ALLOWED = 1.1


def reproduce() -> bool:
    """Prints the example's table, and tells whether the paper's findings hold in it."""
    command = [BINARY, "run", str(ROOT / "examples/doorways/main.dsl")]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    print("\n".join(line for line in lines if not line.startswith("{")))
    claims = [json.loads(line) for line in lines if line.startswith("{")]
    table(["Finding", "Holds"], ([claim["finding"], "yes" if claim["holds"] else "NO"] for claim in claims))
    return bool(claims) and all(claim["holds"] for claim in claims)


def scenario(seed: int) -> tuple[Record, int]:
    """Two or three rooms in a row with one or two doors between them, 2 to 5 robots that change rooms, and a pace."""
    draw = random.Random(seed)
    rooms, width, height = draw.randint(2, 3), draw.randint(5, 11), draw.randint(6, 15)
    doors = [draw.sample(range(height), draw.randint(1, 2)) for _ in range(rooms - 1)]
    rows = ["".join("." * width + ("." if y in ys else "@") for ys in doors) + "." * width for y in range(height)]
    # No one starts or ends right at a door, where it would shut the others in.
    free = [
        draw.sample([{"x": room * (width + 1) + x, "y": y} for x in range(1, width - 1) for y in range(height)], 10)
        for room in range(rooms)
    ]
    trips = [draw.sample(range(rooms), 2) for _ in range(draw.randint(2, 5))]
    errands = [{"from": free[origin].pop(), "to": free[target].pop()} for origin, target in trips]
    return {"concept": "scenario", "rows": rows, "errands": errands}, draw.choice(PACES)


def finish_times(seed: int, methods: Sequence[Record]) -> list[int]:
    """When the last robot arrives under each method, planning included."""
    facts, pace = scenario(seed)
    facts["methods"] = [{**method, "pace": pace} for method in methods]
    results = [event["result"] for event in run("examples/doorways/fleet.dsl", [facts])]
    for result in results:
        if result["bounces"] or [fate["outcome"] for fate in result["fates"]] != ["achieved"] * len(facts["errands"]):
            raise SystemExit(f"seed {seed}: {result['bounces']} bounces, and {result['fates']}")
    return [result["done"] for result in results]


def ratios(times: Sequence[Sequence[int]], column: int, rivals: range) -> list[float]:
    """One method's time in each scenario, over that of the rival that is best there."""
    return [row[column] / min(row[rival] for rival in rivals) for row in times]


def tune() -> None:
    prospects = [0.125, 0.25, 0.375, 0.5, 0.75, 1, 2]
    methods: list[Record] = [{"level": level} for level in LEVELS]
    methods += [{"prospect": prospect} for prospect in prospects]
    times = each(lambda seed: finish_times(seed, methods), TUNING)
    rows = ([*methods[i].values(), estimate(ratios(times, i, range(3)), 3)] for i in range(len(methods)))
    table(["Level or prospect", "Over each scenario's best level"], rows)


def choose() -> bool:
    """Prints the self-chosen level beside the fixed ones, and tells whether it comes within 10% of the best."""
    fixed: list[Record] = [{"level": level, "dimension": dimension} for dimension in DIMENSIONS for level in LEVELS]
    methods = [*fixed, {}]
    times = each(lambda seed: finish_times(seed, methods), REPORTED)
    print(f"{len(REPORTED)} scenarios\n")
    table(
        ["Level", "Dimension", "Done, ticks", "Over each scenario's best level", "Over its best level and dimension"],
        (
            [
                method.get("level") or "self-chosen",
                method.get("dimension") or "self-chosen",
                estimate([row[i] for row in times]),
                estimate(ratios(times, i, range(len(LEVELS))), 3),
                estimate(ratios(times, i, range(len(fixed))), 3),
            ]
            for i, method in enumerate(methods)
        ),
    )
    return fmean(ratios(times, len(fixed), range(len(LEVELS)))) <= ALLOWED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true", help="try values of `prospect` on other scenarios")
    if parser.parse_args().tune:
        tune()
    elif not all([reproduce(), choose()]):
        raise SystemExit("a finding does not hold, or the self-chosen level is more than 10% behind")


if __name__ == "__main__":
    main()
