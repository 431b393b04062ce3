"""The description of a simulated labelling job. Imports nothing heavy, since the command's help lists these."""

from dataclasses import dataclass

from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import counted

SHAPES = ("blobs", "stripes", "moons", "rings")
MAX_VOTES = 10_000_000
MAX_FEATURE_VALUES = 100_000_000

RANGES: dict[str, tuple[float, float]] = {
    "overlap": (0, 1),
    "items": (1, MAX_VOTES),
    "classes": (2, 100),
    "features": (0, 1_000),
    "assessors": (1, 100_000),
    "votes_per_item": (1, 100_000),
    "skill": (0, 1),
    "distractors": (0, 99),
    "misled": (0, 1),
    "unvoted": (0, 0.999),
    "seed": (0, 2**63),
}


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
    overlap: float = 0.3
    items: int = 240
    classes: int = 3
    features: int = 2
    assessors: int = 3
    votes_per_item: int | None = None
    skill: float = 0.7
    expert: bool = False
    distractors: int = 0
    misled: float = 0.0
    unvoted: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.shape not in SHAPES:
            raise InputError(f'There is no shape "{self.shape}". Choose one of {", ".join(SHAPES)}.')
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"{name.replace('_', '-')} is {value:,}. Give a number from {low:,} to {high:,}.")
        if self.distractors >= self.classes:
            raise InputError(
                f"{self.classes} classes leave room for only {counted(self.classes - 1, 'distractor')}. "
                "Ask for more classes or fewer distractors."
            )
        if self.misled and not self.distractors:
            raise InputError("A misled vote goes to a distractor, and there is none. Ask for at least one distractor.")
        self._check_size()

    def _check_size(self) -> None:
        """Refuses a world with too many votes or feature values."""
        votes = self.items * (1 - self.unvoted) * ((self.votes_per_item or self.assessors) + self.distractors)
        if votes > MAX_VOTES:
            raise InputError(
                f"That would be {votes:,.0f} votes, and the limit is {MAX_VOTES:,}. "
                "Ask for fewer items or fewer votes an item."
            )
        if self.items * self.features > MAX_FEATURE_VALUES:
            raise InputError(
                f"That would be {self.items * self.features:,} feature values, and the limit is "
                f"{MAX_FEATURE_VALUES:,}. Ask for fewer items or fewer features."
            )
