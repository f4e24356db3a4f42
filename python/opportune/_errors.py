"""The exceptions."""


class Error(Exception):
    """Shows the source line, if there is one. `message` is the first problem alone."""

    message: str
    file: str | None
    line: int | None
    column: int | None

    def __init__(self, text: str, message: str | None = None, place: tuple[str, int, int] | None = None) -> None:
        super().__init__(text)
        self.message = message or text
        self.file, self.line, self.column = place or (None, None, None)


class CompileError(Error):
    """A program or a query cannot be read, or has mistakes."""


class DataError(Error, ValueError):
    """A value does not fit the program, or the type that was asked for. Nothing has changed."""


class RunError(Error):
    """A run-time error, or a failed native function. The action is undone, and the agent can go on."""


class FatalError(Error):
    """A run-time error that could not be undone. The agent can be queried, but runs no more."""


class SnapshotError(Error):
    """A snapshot is damaged, or does not fit the program."""


class UsageError(Error):
    """Something was left unbound, or is not there."""
