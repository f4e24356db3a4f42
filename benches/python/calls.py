"""Time one call from Python: a `monitor` reading beside clipspy, and a decision beside a py_trees tick."""

from __future__ import annotations

import argparse
import importlib
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import opportune
from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Selector, Sequence

KIT = Path(__file__).resolve().parent.parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(KIT))
from workloads import Input, make_monitor, solve_monitor

# It has no types, and a type checker would take the folder peers/clips for it.
clips = importlib.import_module("clips")

Fields = dict[str, Any]
# The CPU seconds of the loop alone, and its answers.
Timed = tuple[float, list[Any]]


def fields(records: list[Fields]) -> list[Fields]:
    return [{name: value for name, value in record.items() if name != "concept"} for record in records]


def monitor_ours(data: Input) -> Timed:
    program = opportune.Program.from_path(KIT / "programs/monitor.dsl")
    agent, readings = opportune.Agent(program, facts={"sensor": data.facts}), fields(data.stream)
    began = time.process_time()
    for reading in readings:
        agent.emit("reading", reading)
        agent.run()
    return time.process_time() - began, agent.value("[totals.raised, totals.cleared, totals.escalated]")


def monitor_clipspy(data: Input) -> Timed:
    """It asserts through the template, which is faster than asserting a text."""
    environment, readings = clips.Environment(), fields(data.stream)
    environment.load(str(KIT / "peers/clips/monitor.clp"))
    environment.reset()
    for sensor in fields(data.facts):
        environment.find_template("sensor").assert_fact(**sensor)
    template, release = environment.find_template("reading"), clips._clips.lib.ReleaseFact
    began = time.process_time()
    for reading in readings:
        fact = template.assert_fact(**reading)
        environment.run()
        # clipspy 1.0.6 fails to release a fact, which makes each reading slower than the last. This spares it that.
        release(fact._fact)
        fact.retract()
    took = time.process_time() - began
    return took, [environment.find_global(name).value for name in ("raised", "cleared", "escalated")]


def make_percepts(count: int, rng: random.Random) -> list[Fields]:
    return [
        {
            "health": rng.randrange(100),
            "ammo": rng.randrange(10),
            "enemy": rng.randrange(100),
            "noise": rng.random() < 0.3,
            "medkit": rng.random() < 0.5,
        }
        for _ in range(count)
    ]


def decide_ours(percepts: list[Fields]) -> Timed:
    agent, orders = opportune.Agent(opportune.Program.from_path(KIT / "programs/guard.dsl")), []
    began = time.process_time()
    for percept in percepts:
        agent.add("percept", percept)
        agent.run()
        orders.append(agent.take("order")[0]["name"])
    return time.process_time() - began, orders


# What guard.dsl says, most urgent first.
REFLEXES: dict[str, Callable[[Fields], bool] | None] = {
    "heal": lambda p: p["medkit"] and p["health"] < 30,
    "flee": lambda p: p["health"] < 30 and p["enemy"] < 50,
    "strike": lambda p: p["enemy"] < 5,
    "shoot": lambda p: p["enemy"] < 30 and p["ammo"] > 0,
    "chase": lambda p: p["enemy"] < 50,
    "reload": lambda p: p["ammo"] < 3,
    "investigate": lambda p: p["noise"],
    "patrol": None,
}


def decide_py_trees(percepts: list[Fields]) -> Timed:
    """A selector of condition-action sequences. It is spared the blackboard and `BehaviourTree`, which are slower."""
    percept, orders = percepts[0], []

    class Condition(Behaviour):
        def __init__(self, name: str, test: Callable[[Fields], bool]) -> None:
            super().__init__(name)
            self.test = test

        def update(self) -> Status:
            return Status.SUCCESS if self.test(percept) else Status.FAILURE

    class Order(Behaviour):
        def update(self) -> Status:
            orders.append(self.name)
            return Status.SUCCESS

    branches = [
        Sequence(name, memory=False, children=[Condition(f"{name}?", test), Order(name)]) if test else Order(name)
        for name, test in REFLEXES.items()
    ]
    root = Selector("guard", memory=False, children=branches)
    began = time.process_time()
    for percept in percepts:
        root.tick_once()
    return time.process_time() - began, orders


def compare(title: str, calls: int, runs: int, expected: list[Any], sides: dict[str, Callable[[], Timed]]) -> None:
    """The sides take turns. The first is ours."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(runs):
        for name, side in sides.items():
            took, answers = side()
            if answers != expected:
                sys.exit(f"{name} gave wrong answers for {title}")
            times[name].append(took / calls * 1e6)
    ours, peer = medians = [statistics.median(each) for each in times.values()]
    figures = ", ".join(f"{name} {median:.2f} µs" for name, median in zip(sides, medians, strict=True))
    print(f"{title}: {figures}; {peer / ours:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    data, percepts = make_monitor(options.calls, random.Random(1)), make_percepts(options.calls, random.Random(1))
    monitors = {"Opportune": lambda: monitor_ours(data), "clipspy": lambda: monitor_clipspy(data)}
    compare("one reading", options.calls, options.runs, solve_monitor(data), monitors)
    orders = [next(name for name, test in REFLEXES.items() if not test or test(percept)) for percept in percepts]
    deciders = {"Opportune": lambda: decide_ours(percepts), "py_trees": lambda: decide_py_trees(percepts)}
    compare("one decision", options.calls, options.runs, orders, deciders)


if __name__ == "__main__":
    main()
