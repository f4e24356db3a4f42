"""What the native module leaves to Python: dataclasses, keywords and the log."""

from __future__ import annotations

import dataclasses
import enum
import functools
import inspect
import logging
import numbers
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal

from ._errors import DataError

Status = Literal["idle", "reached", "waiting", "halted", "interrupted"]


@functools.lru_cache(maxsize=1024)
def field_names(kind: type) -> tuple[str, ...] | None:
    """Those of a dataclass or a named tuple."""
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", None) if issubclass(kind, tuple) else None


def simplified(value: object) -> object:
    """The built-in value that another stands for."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and booleans
        return value.tolist()
    if inspect.iscoroutine(value):
        value.close()
        raise DataError("a coroutine is no value; an external action that awaits must be an `async def` function")
    raise DataError(f"a `{type(value).__name__}` cannot be given to an agent")


@functools.lru_cache(maxsize=1024)
def parameters(kind: Any) -> dict[str, Any]:
    """The types of the fields that a dataclass or a named tuple is made from."""
    hints, taken = typing.get_type_hints(kind), inspect.signature(kind).parameters
    return {name: hints.get(name, Any) for name in field_names(kind) or () if name in taken}


def typed(value: Any, kind: Any) -> Any:
    """Plain data, as the annotation `kind` describes it."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        others = [other for other in arguments if other is not types.NoneType]
        return value if value is None and len(others) < len(arguments) or len(others) > 1 else typed(value, others[0])
    if origin in (list, Sequence) and isinstance(value, list):
        return [typed(item, arguments[0] if arguments else Any) for item in value]
    if origin is tuple and arguments[1:] == (...,) and isinstance(value, list):
        return tuple(typed(item, arguments[0]) for item in value)
    kind = origin or kind
    if kind is Any or not isinstance(kind, type) or typing.is_typeddict(kind):
        return value
    if isinstance(value, dict) and field_names(kind) is not None:
        given = keywords(value)
        fields = {name: typed(given[name], hint) for name, hint in parameters(kind).items() if name in given}
        return made(kind, lambda: kind(**fields))
    if isinstance(value, dict) and issubclass(kind, str | enum.Enum):
        value = value.get("@name", value)
    if issubclass(kind, enum.Enum) or (kind, type(value)) in ((float, int), (tuple, list)):
        return made(kind, lambda: kind(value))
    if kind is timedelta and type(value) in (int, float):
        return timedelta(seconds=value)
    if not isinstance(value, kind):
        raise DataError(f"{value!r} is not a `{kind.__name__}`")
    return value


def made(kind: type, make: Callable[[], object]) -> object:
    try:
        return make()
    except (TypeError, ValueError) as error:
        raise DataError(f"cannot make a `{kind.__name__}`: {error}") from error


def keywords(fields: dict[str, Any]) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in fields.items()}


def call(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    return function(**keywords(arguments))


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def log_failure(action: str, error: BaseException) -> None:
    """The program gets only the reason, so the traceback goes to the log."""
    logging.getLogger("opportune").warning("the external action `%s` failed", action, exc_info=error)
