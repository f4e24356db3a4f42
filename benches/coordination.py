#!/usr/bin/env python3
"""Many robots on a Moving AI map: what the hierarchical protocol sends, against exchanging full plans."""

import argparse
import json
import random
import resource
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).resolve().parent.parent / "examples/doorways/fleet.dsl"
COUNTS = ["rounds", "messages", "probes", "behaviours", "comparisons", "planning", "acting"]
METHODS: dict[str, dict[str, Any]] = {
    "Protocol, self-chosen level": {},
    "Protocol, detailed level": {"level": "detailed"},
    "Full plans": {"level": "detailed", "candid": True},
}


def measure(binary: str, scenario: dict[str, Any]) -> list[object]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    command = [binary, "run", str(PROGRAM), "--facts", "-"]
    done = subprocess.run(command, input=json.dumps(scenario), stdout=subprocess.PIPE, text=True, check=True)
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    result = json.loads(done.stdout)["result"]
    if result["bounces"] or not result["ended"]:
        raise SystemExit(f"{result['bounces']} bounces; ended: {result['ended']}")
    outcomes = Counter(fate["outcome"] for fate in result["fates"])
    counts = [f"{result[name]:,}" for name in COUNTS]
    # What full plans would cost if they were right at once: each robot's final squares, sent once to each of the others.
    robots = len(scenario["errands"])
    once = f"{(len(result['strides']) + robots) * (robots - 1):,}"
    return [", ".join(f"{n} {outcome}" for outcome, n in outcomes.most_common()), *counts, once, f"{seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("map", type=Path, help="such as room-32-32-4.map")
    parser.add_argument("--robots", type=int, default=100)
    parser.add_argument("--pace", type=int, default=1000, help="comparisons a tick")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rows = arguments.map.read_text().partition("\nmap\n")[2].split()
    squares = [{"x": x, "y": y} for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == "."]
    if not 0 < arguments.robots <= len(squares):
        parser.error(f"{arguments.map} has {len(squares)} free squares, and no room for {arguments.robots} robots")
    draw = random.Random(arguments.seed)
    trips = zip(draw.sample(squares, arguments.robots), draw.sample(squares, arguments.robots), strict=True)
    scenario = {"concept": "scenario", "rows": rows, "errands": [{"from": a, "to": b} for a, b in trips]}
    header = ["", "Goals", *(name.capitalize() for name in COUNTS), "Final plans to all, squares", "CPU, s"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for name, method in METHODS.items():
        cells = measure(arguments.binary, {**scenario, "methods": [{**method, "pace": arguments.pace}]})
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
