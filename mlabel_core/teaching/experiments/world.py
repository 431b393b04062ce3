"""The description of a simulated labelling job. Imports nothing heavy, since the command's help lists these."""

from dataclasses import dataclass, field, fields

from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import counted

SHAPES = ("blobs", "stripes", "moons", "rings")
MAX_VOTES = 10_000_000
MAX_FEATURE_VALUES = 100_000_000


@dataclass(frozen=True, kw_only=True)
class World:
    """Items, and a crowd that votes on them.

    Attributes:
        overlap: from 0, where the classes lie well apart, to 1, where they run into each other.
        votes_per_item: how many of the assessors see an item; None for all of them.
        skill: the assessors' mean chance of voting for the true class.
        expert: whether one of the assessors is nearly always right, whatever `skill` is.
        distractors: wrong classes that get one extra vote each on every voted item.
        misled: the share of voted items on which one assessor's vote goes to a distractor instead.
        unvoted: the share of items without a vote.
    """

    shape: str = "blobs"
    overlap: float = field(default=0.3, metadata={"range": (0, 1)})
    items: int = field(default=240, metadata={"range": (1, MAX_VOTES)})
    classes: int = field(default=3, metadata={"range": (2, 100)})
    features: int = field(default=2, metadata={"range": (0, 1_000)})
    assessors: int = field(default=3, metadata={"range": (1, 100_000)})
    votes_per_item: int | None = field(default=None, metadata={"range": (1, 100_000)})
    skill: float = field(default=0.7, metadata={"range": (0, 1)})
    expert: bool = False
    distractors: int = field(default=0, metadata={"range": (0, 99)})
    misled: float = field(default=0.0, metadata={"range": (0, 1)})
    unvoted: float = field(default=0.0, metadata={"range": (0, 0.999)})
    seed: int = field(default=0, metadata={"range": (0, 2**63)})

    def __post_init__(self) -> None:
        """Raises InputError if a number is out of its range, if two numbers conflict, or if the world is too large."""
        if self.shape not in SHAPES:
            raise InputError(f'There is no shape "{self.shape}". Choose one of {", ".join(SHAPES)}.')
        for name, (low, high) in ((each.name, each.metadata["range"]) for each in fields(self) if each.metadata):
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"{name.replace('_', '-')} is {value:,}. Give a number from {low:,} to {high:,}.")
        if self.distractors >= self.classes:
            room = f"{self.classes} classes leave room for only {counted(self.classes - 1, 'distractor')}"
            raise InputError(f"{room}. Ask for more classes or fewer distractors.")
        if self.misled and not self.distractors:
            raise InputError("A misled vote goes to a distractor, and there is none. Ask for at least one distractor.")
        panel = self.votes_per_item or self.assessors
        votes = self.items * (1 - self.unvoted) * (panel + self.distractors)
        _check_size(votes, MAX_VOTES, "votes", fewer="votes an item")
        _check_size(self.items * self.features, MAX_FEATURE_VALUES, "feature values", fewer="features")
        if panel > self.assessors:
            need = f"{panel:,} votes an item need at least {panel:,} assessors, and there are {self.assessors:,}"
            raise InputError(f"{need}. Ask for more assessors or fewer votes an item.")


def _check_size(size: float, limit: int, things: str, *, fewer: str) -> None:
    """Raises InputError if a world would have more of these things than the limit."""
    if size > limit:
        excess = f"That would be {size:,.0f} {things}, and the limit is {limit:,}"
        raise InputError(f"{excess}. Ask for fewer items or fewer {fewer}.")


def changed_options(chosen: object, usual: object) -> list[str]:
    """Returns the command-line arguments for the fields in which two dataclasses differ, such as ["--seed", "4"]."""
    arguments = []
    for name, value in vars(chosen).items():
        if value != getattr(usual, name):
            option = f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
            arguments += [option] if isinstance(value, bool) else [option, str(value)]
    return arguments
