"""The votes parted into the judges' and the people's: their agreement, and whether the labelled items look random."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.analysis.disagreement.assessors.panel import VotePanel
from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.coefficients.splits import MOST_PARTS, Split, categories
from mlabel_core.analysis.judging.marking import assessor_names, marked_judges
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import listed

MOST_COLUMNS_CHECKED = 20
# About the chance of a warning on a sample that is random, however many traits are checked.
FALSE_ALARM = 0.01
_BANDS = 4

# A property of the items: the words that go before a value in a sentence, and each item's value.
Trait = tuple[str, "pd.Categorical[Any]"]


class PanelAgreement:
    """The agreement of the `people`, which is None if only judges voted, and of the people `with_each` judge.

    Pooled, the judges would hide how well the people agree.
    """

    def __init__(self, scaled: ScaledVotes) -> None:
        """Measures the votes without any of the marked judges, and then with each in turn."""
        judges = marked_judges(scaled.data)
        self.people = scaled.without(judges).measure() if judges != assessor_names(scaled.data) else None
        self.with_each = {name: scaled.without(set(judges) - {name}).measure() for name in judges}

    def table(self) -> pd.DataFrame:
        """Returns a DataFrame of agreement coefficients as text, with a row for the people alone and one for the people
        with each judge. It has no row without people.
        """
        with_each = {f"With {name}": each for name, each in self.with_each.items()}
        return Split("judge", {"The people alone": self.people, **with_each} if self.people else {}).table("Assessors")

    def to_json(self) -> dict[str, Any]:
        """Returns a dictionary of the agreement coefficients of the `people`, and of the people `with_each` judge."""
        with_each = {name: each.to_json() for name, each in self.with_each.items()}
        return {"people": self.people and self.people.to_json(), "with_each": with_each}


class HumanLabels:
    """The labels from some sources, each given by its name as a pair of arrays: the labels' items and classes.

    `counts` has shape (items, classes), `per_item` counts each item's labels, and `source` names the sources.
    """

    def __init__(self, data: Dataset, sources: Mapping[str, tuple[Ints, Ints]]) -> None:
        """Counts the labels of all the sources together."""
        item, choice = np.hstack(list(sources.values()))
        self.counts = sparse.csr_array((np.ones(len(item)), (item, choice)), shape=(len(data.items), len(data.classes)))
        self.per_item = np.bincount(item, minlength=len(data.items))
        self.source = " and ".join(name for name, (items, _) in sources.items() if len(items)) or list(sources)[-1]

    def among(self, items: Ints) -> Ints:
        """Returns an array of the positions of those of these items that have a label."""
        return np.asarray(items[self.per_item[items] > 0])

    def shares(self, items: Ints) -> sparse.coo_array:
        """Returns a sparse item × class array of each class's share of the labels on each of these labelled items."""
        rows = self.counts[items].tocoo()
        return sparse.coo_array((rows.data / self.per_item[items][rows.row], (rows.row, rows.col)), shape=rows.shape)

    def mean_ratings(self, items: Ints, ratings: Floats) -> tuple[Ints, Floats]:
        """Returns a pair of arrays: those of these items that have a rating, and each one's mean rating.

        `ratings` gives each class's number, or NaN if the class is not a rating.
        """
        rows = self.counts[items]
        sums, sizes = rows @ np.nan_to_num(ratings), rows @ np.isfinite(ratings).astype(float)
        return items[sizes > 0], sums[sizes > 0] / sizes[sizes > 0]


class JudgedVotes:
    """One question's votes by who cast them. Of an assessor's votes on an item, the last for a single class counts.

    Attributes:
        judges: for each judge, shape (items,): the class that it gave or UNKNOWN.
        people, people_names: the votes of the assessors who are not judges, and their names.
        left_out: the number of votes that name several classes, or that the same assessor's later vote replaces.
        human: the labels to hold judges against: the people's votes, or else the gold, with the audit's answers.
        audit, queue: the reviewer's decisions on items drawn at random, and on items that were picked.
        classes: each reported class's position by its name, in order. Continuous ratings have no classes.
        ratings: at an ordered level, each class's number or NaN.
    """

    def __init__(self, scaled: ScaledVotes) -> None:
        """Parts the votes, the gold and the reviewer's decisions by who gave them."""
        self.data = data = scaled.data
        assert data.assessors is not None
        self.ratings = None if scaled.level == "nominal" else scaled.ratings
        self.classes = {} if scaled.is_continuous else {str(data.classes[at]): int(at) for at in scaled.class_order}
        self.assessors = data.assessors.astype("str")
        panel = VotePanel.of(data)
        self.judges = {name: np.full(len(data.items), UNKNOWN) for name in marked_judges(data)}
        for name, said in self.judges.items():
            own = (self.assessors == name)[panel.assessor]
            said[panel.item[own]] = panel.choice[own]
        self.people = panel.where(~self.assessors.isin(self.judges)[panel.assessor])
        self.people_names = list(self.assessors[self.people.volume > 0])
        self.left_out = len(data.votes) - len(panel.item)

        trusted = np.full(len(data.items), UNKNOWN) if data.trusted is None else data.trusted
        audited = np.zeros(len(trusted), bool) if data.audited is None else data.audited
        audit = {"the audit": _labels(trusted, audited)}
        others = {"the people's votes": (self.people.item, self.people.choice)}
        others = others if self.people_names else {"the gold": _labels(data.gold, data.gold != UNKNOWN)}
        self.audit = HumanLabels(data, audit)
        self.human = HumanLabels(data, others | audit) if self.people_names or data.has_gold else self.audit
        self.queue = HumanLabels(data, {"the queue": _labels(trusted, data.pinned & ~audited)})

    @cached_property
    def traits(self) -> list[Trait]:
        """Returns a list of the traits on which a sample is checked for randomness: whether the judges agree, and the
        items' first columns. Each is a pair of the words that introduce it and every item's value.
        """
        columns = self.data.content.iloc[:, :MOST_COLUMNS_CHECKED].items()
        traits = [(f"{listed([name])} is", in_parts(column)) for name, column in columns]
        said = np.array(list(self.judges.values()))
        differ = ((said != said.max(axis=0)) & (said != UNKNOWN)).any(axis=0)
        agreement = pd.Categorical.from_codes(differ.astype(int), pd.Index(["agree", "differ"]))
        return [("the judges", agreement), *traits] if len(said) > 1 and self.classes else traits

    @cached_property
    def id_ranks(self) -> Ints:
        """Returns an array of each item's rank by its id, with shorter ids first so that 2 comes before 10."""
        ids = pd.Series(self.data.items.astype("str"))
        return np.argsort(np.lexsort((ids.rank().to_numpy(), ids.str.len().to_numpy())))


def _labels(classes: Ints, chosen: Bools) -> tuple[Ints, Ints]:
    """Returns a pair of arrays: the positions of the chosen items, and their entries in `classes`."""
    return np.flatnonzero(chosen), classes[chosen]


def in_parts(column: "pd.Series[str]") -> "pd.Categorical[Any]":
    """Returns a column as a pandas Categorical with few categories.

    Many numbers are cut into bands, and so are the lengths of many texts.
    """
    found = categories(column, bands=_BANDS)
    if len(found.categories) == MOST_PARTS < column.nunique():
        lengths = categories(column.astype("str").str.len(), _BANDS, _BANDS)
        return lengths.rename_categories("{} characters long".format)
    return found


def imbalance(traits: Iterable[Trait], items: Ints, labelled: Bools) -> str:
    """Returns a clause of text on the property, such as a column's value, in which the `labelled` ones of these items
    differ most clearly from the rest, or "" if every difference could be chance.
    """
    from scipy.stats import hypergeom  # Slow to import, and only a sample of the items needs it.

    found = []
    for subject, trait in traits:
        codes, values = trait.codes[items], trait.categories
        known = codes != UNKNOWN
        inside, outside = (np.bincount(codes[known & side], minlength=len(values)) for side in (labelled, ~labelled))
        if inside.any() and outside.any():
            present = np.flatnonzero(inside + outside)
            draw = hypergeom(known.sum(), (inside + outside)[present], inside.sum())
            p = 2 * np.minimum(draw.cdf(inside[present]), draw.sf(inside[present] - 1))
            at = present[p.argmin()]
            shares = f"on {inside[at] / inside.sum():.0%} of them, but on {outside[at] / outside.sum():.0%} of the rest"
            found.append((p.min() * max(len(p) - 1, 1), f"{subject} {listed([values[at]])} {shares}"))
    least, clause = min(found, key=lambda test: test[0], default=(1, ""))
    return clause if least * len(found) < FALSE_ALARM else ""
