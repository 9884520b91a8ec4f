"""The ways in which the host command fails, each with its exit status."""


class Failure(Exception):
    """Something that the user should read as one line, with no traceback."""

    status = 125


class Unwritable(Failure):
    """An output could not be written."""

    def __init__(self, destination: str, error: OSError) -> None:
        super().__init__(f"cannot write {destination}: {error.strerror}")
        self.strerror = error.strerror


class UsageError(Failure):
    """The command line is wrong."""

    status = 2


class Stopped(Failure):
    """The guest powered off or reset before the command had finished."""

    status = 122


class Crashed(Failure):
    """The kernel panicked, triple-faulted or hung."""

    status = 123


class TimedOut(Failure):
    """The time limit passed."""

    status = 124
