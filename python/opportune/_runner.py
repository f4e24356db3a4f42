"""`Agent.run_async`. It is loaded only then, since asyncio is slow to import."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Awaitable, Callable
from typing import Any

from ._errors import DataError, RunError, UsageError
from ._glue import Status, call, log_failure
from ._native import Agent

# In seconds: how long the agent keeps the event loop, and how long it waits before it looks for what other tasks put in.
TURN = 0.005
NAP = 0.02


class Runner:
    """Runs an agent in an event loop, with a task for each call that is out."""

    def __init__(self, actions: dict[str, Callable[..., Awaitable[object]]]) -> None:
        self.actions = actions
        self.tasks: dict[int, asyncio.Task[object]] = {}
        self.ended: list[tuple[int, str]] = []
        self.unwinding: set[asyncio.Task[object]] = set()
        self.wake: asyncio.Event | None = None

    async def run(self, agent: Agent) -> Status:
        if self.wake is not None:
            raise UsageError("the agent is already in `run_async`")
        self.wake, can_resume = asyncio.Event(), False
        try:
            return await self.drive(agent, self.wake)
        except RunError:
            can_resume = True
            raise
        finally:
            self.wake = None
            if not can_resume:
                await self.abandon(agent)

    async def drive(self, agent: Agent, wake: asyncio.Event) -> Status:
        loop, seen = asyncio.get_running_loop(), None
        while True:
            self.answer(agent)
            status = agent.run(timeout=TURN)
            self.dispatch(agent)
            if status in ("idle", "halted"):
                return status
            if status == "interrupted":
                seen = None
                await asyncio.sleep(0)
                continue
            # While a call is out, the agent's clock runs at the speed of real time.
            began, due = loop.time() if seen is None else seen, agent.next_timer
            alarm = loop.call_later(NAP if due is None else min(NAP, due - agent.now), wake.set)
            await wake.wait()
            alarm.cancel()
            wake.clear()
            seen = loop.time()
            # An answer that is there is never late, even if the loop was held up.
            passed = seen - began if due is None else min(seen - began, due - agent.now - 1e-6 * bool(self.ended))
            agent.advance(max(passed, 0), timeout=TURN)

    def dispatch(self, agent: Agent) -> None:
        for action in self.actions:
            for number, arguments in agent.take_calls(action):
                self.tasks[number] = asyncio.create_task(self.carry_out(action, arguments), name=f"{action} {number}")
                self.tasks[number].add_done_callback(functools.partial(self.note_end, number, action))
            for number in agent.take_cancelled(action):
                self.cancel(number)

    async def carry_out(self, action: str, arguments: dict[str, Any]) -> object:
        return await call(self.actions[action], arguments)

    def note_end(self, number: int, action: str, task: asyncio.Task[object]) -> None:
        self.unwinding.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log_failure(action, error)
        if number in self.tasks:
            self.ended.append((number, action))
            if self.wake:
                self.wake.set()

    def answer(self, agent: Agent) -> None:
        ended, self.ended = self.ended, []
        for number, action in ended:
            if (task := self.tasks.pop(number, None)) is None:
                continue
            if task.cancelled():
                agent.fail(number, "cancelled")
            elif error := task.exception():
                agent.fail(number, f"{type(error).__name__}: {error}")
            else:
                try:
                    agent.answer(number, task.result())
                except DataError as misfit:
                    log_failure(action, misfit)
                    agent.fail(number, f"DataError: {misfit}")

    def cancel(self, number: int) -> None:
        if (task := self.tasks.pop(number, None)) and task.cancel():
            self.unwinding.add(task)

    async def abandon(self, agent: Agent) -> None:
        """Cancels the calls that are out, and waits until their tasks have cleaned up."""
        out = sorted(self.tasks.keys() - {number for number, _ in self.ended})
        for number in out:
            self.cancel(number)
        try:
            self.answer(agent)
            for number in out:
                agent.fail(number, "cancelled")
        finally:
            if self.unwinding:
                await asyncio.wait(self.unwinding)
