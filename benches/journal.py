#!/usr/bin/env python3
"""Time `monitor` with a journal beside CLIPS with none, and a resume with a million objects."""

from __future__ import annotations

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from compare import SIZES, time_ours, time_peer
from workloads import generate

STOCK = """
concept item { key id: int, name: text, stock: int }
event sold { id: int }
action sell { on sold(id: @id); when @item: item(id: @id); effect { set @item.stock -= 1; print @item.name } }
action reorder { when @item: item(stock: 0); effect { set @item.stock = 10 } }
"""


def monitor(engine: str, data: Path, runs: int) -> None:
    generate("monitor", SIZES["monitor"]["large"], 1, data)
    for name, journal in [("no journal", False), ("journal", True)]:
        print(f"monitor, {name}: {time_ours([engine], 'monitor', data, runs, journal)[0]:.3f} s", flush=True)
    print(f"monitor, CLIPS: {time_peer('clips-6.4', 'monitor', data, runs)[0]:.3f} s", flush=True)


def resume(engine: str, data: Path, runs: int, objects: int) -> None:
    """Each resumed process acts on one more record, and is timed to its end."""
    (data / "main.dsl").write_text(STOCK)
    (data / "items.csv").write_text("id,name,stock\n" + "".join(f"{n},item {n},{1 + n % 9}\n" for n in range(objects)))
    (data / "sales.csv").write_text("id\n" + "".join(f"{9 * n + 1}\n" for n in range(runs + 2)))
    command = [engine, "run", "main.dsl", "--facts", "item=items.csv", "--input", "sold=sales.csv", "--journal", "kept"]
    times = []
    for cycle in range(runs + 1):
        began = time.perf_counter()
        done = subprocess.run([*command, "--max-cycles", str(cycle + 1)], cwd=data, capture_output=True, check=True)
        times.append(time.perf_counter() - began)
        if done.stdout != f"item {9 * cycle + 1}\n".encode():
            raise SystemExit(f"the resumed run printed {done.stdout!r}")
    size = max(file.stat().st_size for file in (data / "kept").iterdir()) / 2**20
    print(f"resume with {objects:,} objects: {statistics.median(times[1:]):.3f} s, from {size:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", help="the absolute path of a release build of opportune")
    parser.add_argument("--objects", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    # Where the build is, since a temporary folder may be in memory and sync for free.
    with tempfile.TemporaryDirectory(dir=Path(args.engine).parent) as scratch:
        monitor(args.engine, Path(scratch), args.runs)
        resume(args.engine, Path(scratch), args.runs, args.objects)


if __name__ == "__main__":
    main()
