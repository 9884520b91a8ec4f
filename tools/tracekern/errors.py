"""The ways in which the host command fails, each with its exit status."""


class Failure(Exception):
    """Something that the user should read as one line, with no traceback."""

    status = 125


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
