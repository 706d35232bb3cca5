"""Errors whose message is written for a person: the cause, then the fix."""

UNEXPECTED = "Something went wrong on my side; whoever runs this bot will find it in the log."


class SetupError(Exception):
    """The operator must change something before Greenroom can run. Shown as one line, with no traceback."""


class StepError(Exception):
    """A piece of work cannot be finished now. Shown in the chat, with the offer of `retry`."""


class CommandError(Exception):
    """A request cannot be carried out as it stands. Shown to the person who made it."""


class UnreachableError(SetupError):
    """The settings could not be checked. They may well be right, so a bot that is starting can carry on."""
