"""What mlabel says about input that it cannot use."""

from collections.abc import Mapping


class InputError(ValueError):
    """Bad data or a bad setting. The message is plain text that names the file, the place and the remedy."""


class AmbiguousInput(InputError):
    """A file that has several readings, of which the user must pick one.

    `choices` maps each value of the reading option named `option` to a description of what it would do.
    """

    def __init__(self, message: str, option: str, choices: Mapping[str, str]) -> None:
        """Keeps the message, the name of the option to choose, and a description of each of its values."""
        super().__init__(message)
        self.option = option
        self.choices = choices


class NoVotes(InputError):
    """A sound file or sheet in which no votes were found. Beside others it may still describe the items."""


class NoTable(NoVotes):
    """Files that are all pictures or arrays, and so can only add to others."""
