"""The description of a simulated labelling job, and the playground's named scenes, whose slugs links hold.

It imports nothing heavy, since the command's help lists these.
"""

from dataclasses import dataclass, field, fields

from mlabel_core.data.errors import InputError
from mlabel_core.inference.settings import Settings
from mlabel_core.support.wording import counted

SHAPES = ("blobs", "stripes", "moons", "rings")
MAX_VOTES = 10_000_000
MAX_FEATURE_VALUES = 100_000_000

PLAYED_METHODS = ("naive", "em", "em-prior", "em-assessors")
BOUNDARIES = {"straight": ("maxent",), "curved": ("kernel",), "both": ("maxent", "kernel")}
# Fixed, so that runs side by side differ only in what is being compared.
SCENE_C = 1.0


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


@dataclass(frozen=True)
class Story:
    """`watch` is two sentences, and tests/teaching/experiments/test_scenes.py holds each to what it says."""

    name: str
    title: str
    watch: str


@dataclass(frozen=True)
class Scene(Story):
    """A simulated world, and the fits and views with which it is first shown."""

    world: World
    methods: tuple[str, ...] = ("em-prior",)
    boundary: str = "straight"
    triangle: bool = False
    bayesian: bool = False

    @property
    def runs(self) -> list[Settings]:
        """Returns a list with the Settings of each fit to play: every method with every classifier."""
        classifiers = (*BOUNDARIES[self.boundary], "bayesian") if self.bayesian else BOUNDARIES[self.boundary]
        return [Settings(method=method, classifier=each, C=SCENE_C) for method in self.methods for each in classifiers]


@dataclass(frozen=True)
class Line:
    """Simulated items whose true number lies near a line, `noise` away on the whole, among `distractors` others."""

    items: int = 80
    noise: float = 0.5
    distractors: int = 2
    seed: int = 0


SCENES = {
    "candidates": Scene(
        "Two candidates",
        "EM recovers the truth from two candidates an item",
        "Every item has its true class and one distractor, and nothing says which is which. The naive model believes "
        "both and stays a blur, while EM grows surer at each step and labels nearly every item right.",
        World(assessors=1, skill=1.0, distractors=1),
        ("naive", "em"),
    ),
    "overturned": Scene(
        "Two against one",
        "Two votes against one, and the features overturn them",
        "Three mediocre assessors vote, so a wrong class often wins by two votes to one. Watch such items change sides "
        "once their neighbours outweigh the extra vote, nearly always to the true class.",
        World(skill=0.65),
    ),
    "misleading": Scene(
        "Misleading prior",
        "A misleading prior, and how much of it EM survives",
        "On about six items in ten the prior backs a distractor two to one, yet EM+Prior finds the truth, because the "
        "distractors are scattered and the truth is not. It survives even eight in ten, and fails when every item "
        "is misled.",
        World(assessors=2, skill=1.0, distractors=1, misled=0.6),
        triangle=True,
    ),
    "few-votes": Scene(
        "Few votes",
        "Few items have votes, and the rest are filled in",
        "Nine items in ten have no vote, so they start at the centre of the triangle with every class equally likely. "
        "The classifier learned from the voted few carries nearly all of them to their true corner.",
        World(items=300, overlap=0.25, skill=0.8, unvoted=0.9),
        triangle=True,
    ),
    "expert": Scene(
        "One expert",
        "One expert among careless assessors",
        "Four assessors are right about 45% of the time and one nearly always, on classes that overlap too much for "
        "the features to settle. EM+Prior counts every vote alike; EM+Assessors works out whom to trust, and wins.",
        World(overlap=0.8, assessors=5, skill=0.45, expert=True),
        ("em-prior", "em-assessors"),
    ),
    "rings": Scene(
        "EM fails",
        "EM fails, confidently, until the classifier fits",
        "The votes favour the true class on every item, but no straight line parts rings, so EM+Prior overturns dozens "
        "of right labels and grows sure of its mistakes. The same loop with a curved boundary keeps them right.",
        World(shape="rings", items=300, overlap=0.15, assessors=2, skill=1.0, distractors=1),
        boundary="both",
    ),
    "bayesian": Scene(
        "Bayesian",
        "Far from a dozen items, only the Bayesian map admits doubt",
        "The point estimate keeps one best line, so it is certain a little way from that line, however far from the "
        "data. The Bayesian classifier averages over all the lines that fit, and its doubt fans out where they part.",
        World(items=12, classes=2, skill=0.9),
        bayesian=True,
    ),
}
# It has numbers in place of classes, so it has no World, and `mlabel simulate` does not write it.
REGRESSION = "regression"
STORIES: dict[str, Story] = {
    **SCENES,
    REGRESSION: Story(
        "Regression",
        "The line finds the true numbers among the distractors",
        "Each item has three candidate numbers, and only one is right. The naive average is dragged far off by the "
        "distractors, while EM weighs each candidate by its nearness to the line, and ends on the true ones.",
    ),
}


def command_line(slug: str, world: World) -> str:
    """Returns the `mlabel simulate` command, as text, that writes the files of `world`. It names the ready-made
    simulation `slug`, and gives an option for each way in which `world` differs from that.
    """
    return " ".join(["mlabel simulate --scene", slug, *changed_options(world, SCENES[slug].world), "--out", slug])
