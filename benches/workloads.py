#!/usr/bin/env python3
"""Generate the benchmark workloads and check an engine's output. See README.md."""

from __future__ import annotations

import argparse
import itertools
import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Record = dict[str, Any]
MODULUS = 1_000_000_007


@dataclass
class Input:
    """The records of one workload; each field is one JSON Lines file."""

    facts: list[Record] = field(default_factory=list)
    stream: list[Record] = field(default_factory=list)
    rules: list[Record] = field(default_factory=list)

    def all(self, concept: str) -> list[Record]:
        return [fact for fact in self.facts if fact["concept"] == concept]


def record(concept: str, **fields: int | str) -> Record:
    return {"concept": concept} | {name.strip("_"): value for name, value in fields.items()}


def read_records(path: Path) -> Iterator[Record]:
    if path.exists():
        with path.open(encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def write_records(path: Path, records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(r, separators=(",", ":")) + "\n" for r in records)


def make_startup(size: int, rng: random.Random) -> Input:
    return Input([record("ping", id=i) for i in range(1, size + 1)])


def solve_startup(data: Input) -> list[int]:
    return [len(data.facts)]


def make_seating(size: int, rng: random.Random) -> Input:
    if size % 2:
        raise ValueError("seating needs an even size")
    sexes = ["f", "m"] * (size // 2)
    rng.shuffle(sexes)
    guests = [
        record("guest", id=guest, sex=sex, hobby=hobby)
        for guest, sex in enumerate(sexes, 1)
        for hobby in sorted(rng.sample([1, 2, 3], rng.randint(2, 3)))
    ]
    return Input([*guests, record("table", seats=size)])


def solve_seating(data: Input) -> list[int]:
    return [data.all("table")[0]["seats"]]


def seating_error(data: Input, lines: list[list[str]]) -> str | None:
    sex = {guest["id"]: guest["sex"] for guest in data.all("guest")}
    hobbies: dict[int, set[int]] = defaultdict(set)
    for guest in data.all("guest"):
        hobbies[guest["id"]].add(guest["hobby"])
    try:
        seats = sorted((int(s), int(g)) for _, s, g in (w for w in lines if w[0] == "seat"))
    except ValueError:
        return "a seat line is not 'seat SEAT GUEST'"
    row = [guest for _, guest in seats]
    if [seat for seat, _ in seats] != list(range(1, len(sex) + 1)):
        return "not every seat is filled exactly once"
    if sorted(row) != sorted(sex):
        return "not every guest is seated exactly once"
    for left, right in itertools.pairwise(row):
        if sex[left] == sex[right] or not hobbies[left] & hobbies[right]:
            return f"guests {left} and {right} may not be neighbours"
    return None


def make_closure(size: int, rng: random.Random) -> Input:
    if size < 3:
        raise ValueError("closure needs a size of at least 3")
    edges: dict[tuple[int, ...], None] = {}
    while len(edges) < 2 * size:
        edges[tuple(rng.sample(range(1, size + 1), 2))] = None
    return Input([record("edge", from_=a, to=b) for a, b in edges])


def solve_closure(data: Input) -> list[int]:
    successors: dict[int, list[int]] = defaultdict(list)
    for edge in data.facts:
        successors[edge["from"]].append(edge["to"])
    paths = checksum = 0
    for start in list(successors):
        reached: set[int] = set()
        frontier = [start]
        while frontier:
            fresh = set(successors[frontier.pop()]) - reached
            reached |= fresh
            frontier += fresh
        paths += len(reached)
        checksum += sum(start * start * end for end in reached)
    return [paths, checksum % MODULUS]


def make_monitor(size: int, rng: random.Random) -> Input:
    sensors = [
        record("sensor", id=i + 1, unit=i // 10 + 1, low=rng.randint(50, 100), high=rng.randint(900, 950))
        for i in range(1000)
    ]
    readings = [
        record("reading", sensor=rng.randint(1, 1000), time=time, value=rng.randrange(1000))
        for time in range(1, size + 1)
    ]
    return Input(sensors, readings)


def solve_monitor(data: Input) -> list[int]:
    sensors = {sensor["id"]: sensor for sensor in data.facts}
    alarms: set[int] = set()
    escalations: set[int] = set()
    open_in: Counter[int] = Counter()
    raised = cleared = escalated = 0
    for reading in data.stream:
        sensor = sensors[reading["sensor"]]
        unit = sensor["unit"]
        within = sensor["low"] <= reading["value"] <= sensor["high"]
        if not within and sensor["id"] not in alarms:
            alarms.add(sensor["id"])
            open_in[unit] += 1
            raised += 1
        elif within and sensor["id"] in alarms:
            alarms.remove(sensor["id"])
            open_in[unit] -= 1
            cleared += 1
        if open_in[unit] >= 3 and unit not in escalations:
            escalations.add(unit)
            escalated += 1
        elif open_in[unit] == 0:
            escalations.discard(unit)
    return [raised, cleared, escalated]


def make_dispatch(size: int, rng: random.Random) -> Input:
    if size % 20:
        raise ValueError("dispatch needs a size that is a multiple of 20")
    levels = [
        [record("class", name=f"group-{i + 1}", parent="work") for i in range(2)],
        [record("class", name=f"family-{i + 1}", parent=f"group-{i // 2 + 1}") for i in range(4)],
        [record("class", name=f"kind-{i + 1}", parent=f"family-{i // 5 + 1}") for i in range(20)],
    ]
    sites = [record("site", id=i + 1, zone=i // 10 + 1) for i in range(50)]
    phases = [
        record(
            "phase",
            number=n,
            class_=rng.choice(rng.choice(levels))["name"],
            zone=rng.randint(1, 5),
            executions=size // 20,
        )
        for n in range(1, 21)
    ]
    jobs = [
        record("job", id=i, kind=rng.choice(levels[2])["name"], site=rng.randint(1, 50), urgency=rng.randint(0, 100))
        for i in range(1, size + 1)
    ]
    return Input([*levels[0], *levels[1], *levels[2], *sites, *phases, *jobs])


def solve_dispatch(data: Input) -> list[int]:
    parent = {c["name"]: c["parent"] for c in data.all("class")}
    zone = {site["id"]: site["zone"] for site in data.all("site")}

    def is_a(kind: str, name: str) -> bool:
        return kind == name or (kind in parent and is_a(parent[kind], name))

    def rating(job: Record, phase: Record) -> float:  # quarters, so exact
        kind_score = 100 * is_a(job["kind"], phase["class"])
        zone_score = 100 * (zone[job["site"]] == phase["zone"])
        return float(kind_score + (zone_score + job["urgency"]) / 2) / 2

    pending = data.all("job")
    executed = checksum = 0
    for phase in data.all("phase"):
        pending.sort(key=lambda job: (-rating(job, phase), job["id"]))
        for job in pending[: phase["executions"]]:
            executed += 1
            checksum = (checksum * 31 + job["id"]) % MODULUS
        del pending[: phase["executions"]]
    return [executed, checksum]


def make_wide(size: int, rng: random.Random) -> Input:
    rules: list[Record] = []
    topics = 0
    while len(rules) < 5000:
        topics += 1
        for _ in range(min(rng.randint(1, 3), 5000 - len(rules))):
            rules.append(record("rule", id=len(rules) + 1, topic=f"topic-{topics}", threshold=rng.randrange(500)))
    configs = [record("config", channel=i, weight=rng.randint(1, 1000)) for i in range(1, 101)]
    messages = [
        record(
            "message",
            id=i,
            topic=f"topic-{rng.randint(1, topics)}",
            channel=rng.randint(1, 100),
            value=rng.randrange(1000),
        )
        for i in range(1, size + 1)
    ]
    return Input(configs, messages, rules)


def solve_wide(data: Input) -> list[int]:
    weight = {config["channel"]: config["weight"] for config in data.facts}
    by_topic: dict[str, list[Record]] = defaultdict(list)
    for rule in data.rules:
        by_topic[rule["topic"]].append(rule)
    terms = [
        rule["id"] * weight[message["channel"]] + message["id"]
        for message in data.stream
        for rule in by_topic[message["topic"]]
        if message["value"] >= rule["threshold"]
    ]
    return [len(terms), sum(terms) % MODULUS]


WORKLOADS: dict[str, tuple[Callable[[int, random.Random], Input], Callable[[Input], list[int]]]] = {
    "startup": (make_startup, solve_startup),
    "seating": (make_seating, solve_seating),
    "closure": (make_closure, solve_closure),
    "monitor": (make_monitor, solve_monitor),
    "dispatch": (make_dispatch, solve_dispatch),
    "wide": (make_wide, solve_wide),
}


def generate(name: str, size: int, seed: int, out: Path) -> None:
    if size < 1:
        raise ValueError("the size must be positive")
    make, solve = WORKLOADS[name]
    data = make(size, random.Random(seed))
    out.mkdir(parents=True, exist_ok=True)
    write_records(out / "facts.jsonl", data.facts)
    write_records(out / "stream.jsonl", data.stream)
    write_records(out / "rules.jsonl", data.rules)
    (out / "expected.txt").write_text(" ".join(["result", *map(str, solve(data))]) + "\n")


def output_error(name: str, directory: Path, output: str) -> str | None:
    """Say what is wrong with an engine's output, or None if it is right."""
    lines = [words for words in map(str.split, output.splitlines()) if words]
    results = [" ".join(words) for words in lines if words[0] == "result"]
    expected = (directory / "expected.txt").read_text().strip()
    if results != [expected]:
        return f"expected the one line {expected!r}, found {results!r}"
    if name == "seating":
        return seating_error(Input(list(read_records(directory / "facts.jsonl"))), lines)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    make = commands.add_parser("generate", help="write a workload's input and expected result")
    make.add_argument("name", choices=WORKLOADS)
    make.add_argument("--size", type=int, required=True)
    make.add_argument("--seed", type=int, default=1)
    make.add_argument("--out", type=Path, required=True)
    check = commands.add_parser("check", help="exit 0 if an engine's output is right")
    check.add_argument("name", choices=WORKLOADS)
    check.add_argument("directory", type=Path)
    check.add_argument("output_file", type=Path)
    args = parser.parse_args()
    try:
        if args.command == "generate":
            generate(args.name, args.size, args.seed, args.out)
        elif error := output_error(args.name, args.directory, args.output_file.read_text()):
            sys.exit(f"wrong output: {error}")
    except (OSError, ValueError) as problem:
        sys.exit(f"error: {problem}")


if __name__ == "__main__":
    main()
