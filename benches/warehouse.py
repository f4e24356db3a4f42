"""Runs the loading dock's forklifts on a Moving AI warehouse map, with one box for each."""

import argparse
import json
import os
import resource
import subprocess
import time
from pathlib import Path

PROGRAM = Path(__file__).resolve().parent / "programs/warehouse.dsl"


def count_messages(command: list[str], facts: str) -> int:
    """The same run again, with its trace in a pipe. Tracing would spoil the timing."""
    read, write = os.pipe()
    traced = [*command, "--trace-json", f"/dev/fd/{write}"]
    with subprocess.Popen(traced, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[write]) as process:
        os.close(write)
        assert process.stdin is not None
        process.stdin.write(facts.encode())
        process.stdin.close()
        with open(read, "rb") as trace:
            messages = sum(b'"kind":"received"' in line for line in trace)
    if process.returncode != 0:
        raise SystemExit("the traced run failed")
    return messages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("map", help="such as warehouse-10-20-10-2-1.map")
    parser.add_argument("--forklifts", type=int, default=200, help="a multiple of 10")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--ticks", type=int, default=5000, help="when to give up")
    options = parser.parse_args()

    facts = json.dumps({"concept": "fleet", "name": "warehouse", "forklifts": options.forklifts})
    command = [options.binary, "run", str(PROGRAM), "--facts", f"floor={options.map}", "--facts", "-"]
    command += ["--seed", str(options.seed), "--until", f"{options.ticks}s"]
    began = time.perf_counter()
    done = subprocess.run(command, input=facts, stdout=subprocess.PIPE, text=True, check=False)
    wall = time.perf_counter() - began
    if done.returncode != 0:
        raise SystemExit(done.returncode)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)

    events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    boxes = [event for event in events if event["concept"] == "delivered"]
    steps = {event["forklift"]: event["steps"] for event in events if event["concept"] == "tally"}
    last = max((box["at"] for box in boxes), default=0)
    print(f"delivered  {len(boxes)} of {options.forklifts} boxes, the last at tick {last}")
    print(f"steps      {sum(steps.values())}, the way back to the parking places included")
    print(f"time       {wall:.1f} s, of which {usage.ru_utime + usage.ru_stime:.1f} s on the CPU")
    print(f"memory     {usage.ru_maxrss // 1024} MiB", flush=True)
    print(f"messages   {count_messages(command, facts)}")
    if sorted(box["box"] for box in boxes) != list(range(1, options.forklifts + 1)):
        raise SystemExit("not every box was delivered exactly once")


if __name__ == "__main__":
    main()
