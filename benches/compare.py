#!/usr/bin/env python3
"""Time Opportune beside the peers on the same input, and print how many times faster it is."""

from __future__ import annotations

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path[:0] = [str(HERE), str(HERE / "peers")]
from run import measure

from workloads import generate, read_records

SIZES = {
    "seating": {"small": 128, "large": 256},
    "closure": {"small": 300, "large": 1_000},
    "monitor": {"small": 100_000, "large": 1_000_000},
    "dispatch": {"small": 2_000, "large": 100_000},
    "wide": {"small": 20_000, "large": 200_000},
    "startup": {"small": 1, "large": 1},
}
WIDE_ACTION = """
action rule-{id} {{
  on message(topic: "{topic}", value: @value, id: @id, channel: @channel)
  when @value >= {threshold} and config(channel: @channel, weight: @weight)
  effect {{ set totals.firings += 1; set totals.checksum += {id} * @weight + @id }}
}}
"""


def time_ours(engine: list[str], name: str, data: Path, runs: int, journal: bool = False) -> tuple[float, float]:
    """Median seconds and peak MiB of the whole process, JSON decoding included."""
    generated = "".join(WIDE_ACTION.format(**rule) for rule in read_records(data / "rules.jsonl"))
    (data / "main.dsl").write_text((HERE / "programs" / f"{name}.dsl").read_text() + generated)
    command = [*engine, "run", "main.dsl", "--facts", "facts.jsonl"]
    if (data / "stream.jsonl").stat().st_size:
        command += ["--input", "stream.jsonl"]
    commands = [[*command, "--journal", f"journal-{run}"] if journal else command for run in range(runs)]
    results = [measure(command, name, data, data) for command in commands]
    return statistics.median(r["wall_seconds"] for r in results), max(r["peak_rss_mib"] for r in results)


def time_peer(peer: str, name: str, data: Path, runs: int) -> tuple[float, float]:
    """A peer's better figure, of its whole process and a warmed JVM's engine alone, and its peak MiB."""
    command = [sys.executable, str(HERE / "peers" / "run.py"), peer, name, str(data), "--runs", str(runs)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"{peer} did not run {name}")
    figures = json.loads(done.stdout)
    warm = figures.get("warm_engine_seconds") if name != "startup" else None
    return min(figures["wall_seconds"], warm or figures["wall_seconds"]), figures["peak_rss_mib"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", help="the absolute path of a release build of opportune")
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(SIZES)}; all by default")
    parser.add_argument("--size", default="large", help="small, large or a number")
    parser.add_argument("--peers", default="clips-6.4,drools")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--at-least", type=float, default=0, help="exit 1 if a ratio is below this")
    args = parser.parse_intermixed_args()
    ratios = []
    for name in args.workloads or SIZES:
        size = SIZES[name].get(args.size) or int(args.size)
        with tempfile.TemporaryDirectory() as scratch:
            data = Path(scratch)
            generate(name, size, args.seed, data)
            seconds, mib = time_ours(shlex.split(args.engine), name, data, args.runs)
            peers = {peer: time_peer(peer, name, data, args.runs) for peer in args.peers.split(",")}
        ratio = min(s for s, _ in peers.values()) / seconds
        others = "  ".join(f"{peer} {s:.3f} s {m:.0f} MiB" for peer, (s, m) in peers.items())
        print(f"{name} {size}: {ratio:.2f}x  opportune {seconds:.3f} s {mib:.0f} MiB  {others}", flush=True)
        if name != "startup":
            ratios.append(ratio)
    if len(ratios) > 1:
        print(f"worst {min(ratios):.2f}x, geometric mean {statistics.geometric_mean(ratios):.2f}x")
    sys.exit(any(ratio < args.at_least for ratio in ratios))


if __name__ == "__main__":
    main()
