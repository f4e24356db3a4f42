"""Opportune, a blackboard reasoning engine. Compile a `Program` once, and run any number of `Agent`s of it."""

from ._errors import CompileError, DataError, Error, FatalError, RunError, SnapshotError, UsageError
from ._glue import Status
from ._native import VERSION, Agent, Program

__version__ = VERSION

__all__ = [
    "Agent",
    "CompileError",
    "DataError",
    "Error",
    "FatalError",
    "Program",
    "RunError",
    "SnapshotError",
    "Status",
    "UsageError",
]
