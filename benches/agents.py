#!/usr/bin/env python3
"""Measure many small agents in one process: the memory of each, and messages a second."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

# Each agent counts what it gets, and passes it on to a neighbour that lies far away in memory.
PROGRAM = """
concept setup { agents: int, busy: int, tokens: int, hops: int }
event introduce { next: node }
event token { hops: int }
event arrived

agent node {
  concept state { next: node?, seen: int = 0 }
  object own: state
  action meet { on introduce(next: @next); effect { set own.next = @next } }
  action pass {
    on token(hops: @hops)
    effect {
      set own.seen += 1
      if @hops > 1 and let @next = own.next { emit token(hops: @hops - 1) to @next } else { emit arrived to main }
    }
  }
}

concept tally { n: int = 0 }
object done: tally
action make {
  when @setup: setup
  effect {
    let @nodes = [add node for @_ in range(0, @setup.agents)]
    for @n in range(0, @setup.agents) { emit introduce(next: @nodes[(@n + 7919) % @setup.busy]) to @nodes[@n] }
    for @n in range(0, @setup.tokens) { emit token(hops: @setup.hops) to @nodes[@n] after 1s }
  }
}
action count { on arrived; effect { set done.n += 1 } }
plan report { steps { wait 2s; print done.n } }
start report
"""


def run(engine: str, folder: Path, agents: int, busy: int, tokens: int, hops: int) -> tuple[float, float]:
    """The seconds and the peak bytes of one whole process."""
    setup = {"concept": "setup", "agents": agents, "busy": busy, "tokens": tokens, "hops": hops}
    (folder / "setup.jsonl").write_text(json.dumps(setup))
    command = [engine, "run", str(folder / "main.dsl"), "--facts", str(folder / "setup.jsonl")]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        usage = os.wait4(process.pid, 0)[2]
    if output != f"{tokens}\n":
        raise SystemExit(f"{tokens} tokens set out, but the run printed {output!r}")
    return time.perf_counter() - began, usage.ru_maxrss * 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", help="a release build of opportune")
    parser.add_argument("--agents", type=int, default=10_000)
    parser.add_argument("--messages", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "main.dsl").write_text(PROGRAM)
        agents = args.agents
        for busy, tokens in [(agents // 100, 100), (agents // 10, 100), (agents, 100), (agents, 1), (agents, agents)]:
            runs = [run(args.engine, folder, agents, busy, tokens, args.messages // tokens) for _ in range(args.runs)]
            seconds, peak = statistics.median(seconds for seconds, _ in runs), max(peak for _, peak in runs)
            rate, each = args.messages / seconds / 1e6, peak / agents / 1e3
            print(f"{busy} busy, {tokens} under way: {rate:.2f} million messages a second, {each:.1f} KB an agent")


if __name__ == "__main__":
    main()
