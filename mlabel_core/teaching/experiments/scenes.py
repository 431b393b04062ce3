"""The playground's named scenes. Links hold their slugs. Imports nothing heavy."""

from dataclasses import dataclass

from mlabel_core.inference.settings import Settings
from mlabel_core.teaching.experiments.world import World, changed_options

PLAYED_METHODS = ("naive", "em", "em-prior", "em-assessors")
BOUNDARIES = {"straight": ("maxent",), "curved": ("kernel",), "both": ("maxent", "kernel")}
# Fixed, so that runs side by side differ only in what is being compared.
SCENE_C = 1.0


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


def runs(methods: tuple[str, ...], boundary: str) -> list[Settings]:
    """Returns the settings of each fit to play, for these methods and this kind of boundary."""
    return Scene("", "", "", World(), methods, boundary).runs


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
    """Returns the shell command that writes the files of this variation of a scene."""
    return " ".join(["mlabel simulate --scene", slug, *changed_options(world, SCENES[slug].world), "--out", slug])
