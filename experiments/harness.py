"""What the experiments share: running a program many times, tables and charts."""

import argparse
import json
import math
import os
import statistics
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("OPPORTUNE", str(ROOT / "target/release/opportune"))

Record = dict[str, Any]
Case = TypeVar("Case")
Result = TypeVar("Result")


def seed_options(description: str | None, count: int) -> range:
    """The seeds that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=count, help="how many")
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.seeds < 2:
        parser.error("an error bar needs at least 2 seeds")
    return range(arguments.first_seed, arguments.first_seed + arguments.seeds)


def run(program: str, facts: Iterable[Record] = (), seed: int = 0, options: Sequence[str] = ()) -> list[Record]:
    """The output events of one run of a program, which is named from the root of the project."""
    command = [BINARY, "run", str(ROOT / program), "--facts", "-", "--seed", str(seed), *options]
    lines = "".join(json.dumps(fact) + "\n" for fact in facts)
    done = subprocess.run(command, input=lines, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed on {lines}{done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"concept":')]


def each(trial: Callable[[Case], Result], cases: Iterable[Case]) -> list[Result]:
    """The result for each case, in order, using all cores."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(trial, cases))


def estimate(values: Sequence[float], digits: int = 1) -> str:
    """The mean, give or take two standard errors."""
    error = 2 * statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 0
    return f"{statistics.fmean(values):.{digits}f} ± {error:.{digits}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a table in Markdown."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def save(figure: Figure, name: str) -> None:
    """Writes a chart for the docs."""
    path = ROOT / "docs" / f"{name}.png"
    figure.savefig(path, dpi=110, bbox_inches="tight")
    print(f"wrote {path.relative_to(ROOT)}")
