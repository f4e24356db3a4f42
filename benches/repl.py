"""Times the REPL's commands with many possible actions and a long run behind them.

Usage: repl.py BINARY [ACTIONS [CYCLES]]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHARED = """
concept job { key id: int, urgency: int, done: int = 0 }
concept clock { ticks: int = 0 }
object c: clock
event due { job: job }
modifier urgent for @j: job = @j.urgency / 10
plan busy { steps { focus work at urgent job } }
start busy
action fill {
  on started
  effect { for @i in range(0, ACTIONS) { emit due(job: add job(id: @i, urgency: @i * 7919 % 1000)) } }
}
action celebrate { when c.ticks < 0; effect { print "never" } }
"""
TURN = "set @j.urgency = (@j.urgency + floor(random() * 1000)) % 1000; set @j.done += 1; set c.ticks += 1"
PROGRAMS = {
    "on": f"action work at @j: job {{ on due(job: @j); effect {{ {TURN}; emit due(job: @j) }} }}",
    "when": f"action work at @j: job {{ when @j: job(done: @_n); effect {{ {TURN} }} }}",
}
COMMANDS = [
    "step",
    "agenda",
    "why",
    "why c.ticks",
    "why not work at @some",
    "why not celebrate",
    "back",
    "back 1000",
]
ROUNDS = 15


class Repl:
    """A session through a pipe."""

    def __init__(self, binary: str, program: Path) -> None:
        self.process = subprocess.Popen(
            [binary, "repl", str(program)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def time(self, command: str) -> float:
        """Milliseconds until the whole answer is there."""
        assert self.process.stdin and self.process.stdout
        start = time.perf_counter()
        print(f'{command}\n"~~~"', file=self.process.stdin, flush=True)
        answer = ""
        while (line := self.process.stdout.readline()) not in ('"~~~"\n', ""):
            answer += line
        if not line or "error" in answer or "×" in answer:
            sys.exit(f"`{command}` failed:\n{answer}")
        return (time.perf_counter() - start) * 1000

    def peak_memory(self) -> int:
        """In MiB."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) // 1024


def measure(binary: str, program: Path, cycles: int) -> None:
    repl = Repl(binary, program)
    took = repl.time(f"step {cycles}")
    print(f"  {cycles:,} cycles: {took / 1000:.1f} s, peak {repl.peak_memory()} MiB")
    repl.time("let @some = best(@j for @j: job(id: 7) by 1) ?? add job(id: -1, urgency: 0)")
    times: dict[str, list[float]] = {command: [] for command in COMMANDS}
    for _ in range(ROUNDS):
        repl.time("step 1500")
        for command in COMMANDS:
            times[command].append(repl.time(command))
    for command, each in times.items():
        print(f"  {command:24} median {statistics.median(each):6.1f} ms, slowest {max(each):6.1f} ms")
    print(f"  {'goto the middle':24} {repl.time(f'goto {cycles // 2}'):13.1f} ms")
    repl.time(f"goto {3 * cycles}")
    print(f"  {3 * cycles:,} cycles: peak {repl.peak_memory()} MiB")
    repl.process.communicate()


def main(binary: str, actions: str = "100000", cycles: str = "1000000") -> None:
    for name, work in PROGRAMS.items():
        print(f"{int(actions):,} possible actions, made so by `{name}`")
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "main.dsl")
            program.write_text(SHARED.replace("ACTIONS", actions) + work)
            measure(binary, program, int(cycles))


if __name__ == "__main__":
    main(*sys.argv[1:])
