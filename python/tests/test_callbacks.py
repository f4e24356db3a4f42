"""Callables, plain and `async`; Ctrl-C; threads."""

import asyncio
import gc
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

import pytest

from opportune import Agent, Program, RunError, UsageError

SQUARES = Program("""
    action square @the-number: int -> int { external }
    event quit
    action end { on quit; effect { halt } }
    plan work { steps { all for @n in [1, 2, 3] {
      try { do square @n -> @r within (if @n == 3 then 300ms else 1h); print @r } else @why { print @why } } } }
    start work""")
ENDLESS = "concept c { n: int = 0 }\nobject o: c\naction spin { when o.n >= 0; effect { set o.n += 1 } }"


def squaring(square: Callable[..., object]) -> tuple[Agent, list[str]]:
    printed: list[str] = []
    return Agent(SQUARES, externals={"square": square}, on_print=printed.append), printed


def test_an_exception_fails_its_step_and_is_logged(caplog: pytest.LogCaptureFixture) -> None:
    def square(the_number: int) -> object:
        return 1 // 0 if the_number == 1 else agent.run() if the_number == 2 else 9

    agent, printed = squaring(square)
    assert agent.run() == "idle"
    assert [line.split(":")[0] for line in printed] == ["ZeroDivisionError", "UsageError", "9"]
    assert "1 // 0" in caplog.text


def test_what_is_unbound_is_refused() -> None:
    with pytest.raises(UsageError, match="bound nothing to the external action `square`"):
        Agent(SQUARES)
    with pytest.raises(UsageError, match="not callable"):
        Agent(SQUARES, externals={"square": 4})  # type: ignore[dict-item]


def test_deferred_calls() -> None:
    printed: list[str] = []
    agent = Agent(SQUARES, deferred=["square"], on_print=printed.append)
    assert agent.run() == "waiting"
    (one, arguments), (two, _), (three, _) = agent.take_calls("square")
    assert arguments == {"the-number": 1} and agent.answer(one, 1) and agent.fail(two, "down")
    agent.advance(1)
    assert (printed, agent.take_cancelled("square")) == (["1", "down", "within"], [three])


def test_an_exception_in_a_native_function_is_the_cause() -> None:
    text = "fn inverse(@n: int) -> number { native }\nevent e { n: int }\nconcept c { x: number }\n"
    text += "action a { on e(n: @n); effect { add c(x: 0); add c(x: inverse(@n)) } }"
    agent = Agent(Program(text, natives={"inverse": lambda n: 1 / n}))
    agent.emit("e", n=0)
    agent.emit("e", n=4)
    with pytest.raises(RunError) as caught:
        agent.run()
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert (agent.run(), agent.value("[@x for c(x: @x)]")) == ("idle", [0, 0.25])


def test_an_exception_in_a_listener_stops_the_run() -> None:
    def listen(entry: dict[str, Any]) -> None:
        if entry["kind"] == "executed" and entry["cycle"] == 5:
            raise KeyError(entry["action"])

    agent = Agent(Program(ENDLESS), on_trace=listen)
    with pytest.raises(KeyError, match="spin"):
        agent.run()
    assert (agent.step(), agent.value("o.n")) == ("reached", 6)


def test_keyboard_interrupt_in_an_action_reaches_the_caller() -> None:
    def square(the_number: int) -> int:
        if the_number == 1:
            raise KeyboardInterrupt
        return the_number**2

    agent, printed = squaring(square)
    with pytest.raises(KeyboardInterrupt):
        agent.run()
    assert printed == []
    assert (agent.run(), printed[1:]) == ("idle", ["4", "9"])


@pytest.mark.parametrize("program", [ENDLESS, "plan p { steps { while true { wait 1s } } }\nstart p"])
@pytest.mark.parametrize("options", ["", "on_trace=len"])
def test_ctrl_c_stops_an_endless_run(program: str, options: str) -> None:
    script = f"""
import opportune, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
agent = opportune.Agent(opportune.Program({program!r}), {options})
try:
    threading.Timer(0.1, print, ["running"], {{"flush": True}}).start()
    agent.run()
except KeyboardInterrupt:
    print(agent.run(timeout=0.01))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        # That another thread can print shows that the run lets go of the GIL.
        assert process.stdout and process.stdout.readline() == "running\n"
        process.send_signal(signal.SIGINT)
        rest = process.stdout.read()
        watchdog.cancel()
    assert rest == "interrupted\n"


def test_an_owner_that_is_its_agents_callback_is_collected() -> None:
    class Robot:
        def __init__(self) -> None:
            program = Program("action a { external }\nfn f() -> int { native }", natives={"f": self.act})
            self.agent = Agent(program, externals={"a": self.act})

        def act(self) -> int:
            return 1

    robot = weakref.ref(Robot())
    gc.collect()
    assert robot() is None


def test_async_calls_run_side_by_side_and_end_with_their_steps() -> None:
    cancelled, begun = [], {1: asyncio.Event(), 2: asyncio.Event()}

    async def square(the_number: int) -> int:
        if the_number == 3:
            try:
                await asyncio.Event().wait()
            finally:
                await asyncio.sleep(0.01)
                cancelled.append(the_number)
        # Neither of these ends unless the other has begun.
        begun[the_number].set()
        await begun[3 - the_number].wait()
        return 4 // (the_number - 1)

    agent, printed = squaring(square)
    assert asyncio.run(asyncio.wait_for(agent.run_async(), 60)) == "idle"
    assert (sorted(line.split(":")[0] for line in printed), cancelled) == (["4", "ZeroDivisionError", "within"], [3])


@pytest.mark.parametrize("by_event", [False, True])
def test_the_end_of_an_async_run_cancels_its_calls(by_event: bool) -> None:
    out, all_out = set(), asyncio.Event()

    async def square(the_number: int) -> None:
        out.add(the_number)
        if out >= {1, 2}:
            all_out.set()
        try:
            await asyncio.Event().wait()
        finally:
            out.remove(the_number)

    async def main() -> None:
        run = asyncio.create_task(agent.run_async())
        await all_out.wait()
        with pytest.raises(UsageError, match="already"):
            await agent.run_async()
        agent.emit("quit") if by_event else run.cancel()
        await asyncio.wait([run])
        assert not out and (run.result() == "halted" if by_event else run.cancelled())

    agent, printed = squaring(square)
    asyncio.run(asyncio.wait_for(main(), 60))
    assert by_event or (agent.run() == "idle" and printed.count("cancelled") >= 2)


def test_an_endless_async_run_lets_other_tasks_go_on() -> None:
    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(Agent(Program(ENDLESS)).run_async(), 0.05))
