"""Agreement on spans and boxes: pairwise F1, and what the rest consists of.

F1 = 2 × matched pairs / marks, pooled over every two assessors who saw an item (Hripcsak and Rothschild 2005).
"""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.intervals import Coefficient, estimate
from mlabel_core.data.dataset import Dataset, Votes
from mlabel_core.data.marks import OVERLAP_IOU, SAME_IOU, Marks, marks_of, overlapping
from mlabel_core.inference.marks import Alignment
from mlabel_core.reading.nested import records
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.display import Plotted
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import listed

_NO_PAIRS = "No item with a mark was seen by two assessors."
ASSESSORS_EXPLAINED = (
    "F1 is with the others who saw the same items, and Low to High is its 95% interval. Missed is the share of the "
    "others' marks where this assessor has none, and Extra the share of this assessor's where another has none."
)
# Each kind of disagreement, with its remedy.
REMEDIES = {
    "missed marks": "One assessor marks what another does not. Say what counts, or add an assessor to each item.",
    "boundaries": "They mark the same thing with different extents. Say where a mark starts and ends.",
    "classes": "They mark the same thing with different classes. Sharpen the classes' definitions, or merge some.",
}


class MarkAgreement(Plotted):
    """What `agreement` returns for spans and boxes. Each interval treats the items as a sample.

    Attributes:
        f1: where spans match exactly, and boxes at an IoU of 0.5. As for the next two, the classes must be the same.
        main: the F1 that the findings and tables use: `f1`, except that stretches of time match at an IoU of 0.5.
        f1_overlap: where spans of text match if they share a character, and other marks at an IoU of 0.25.
        split: the share of each kind of disagreement in REMEDIES. It is empty if all agree.
    """

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.marks = marks = marks_of(data)
        # For each mark: how many other assessors saw its item, and how many match it by each of four rules.
        self._others = np.bincount(marks.seen[:, 0])[marks.item] - 1
        same, near = SAME_IOU[marks.kind], OVERLAP_IOU[marks.kind]
        rules = (1, True), (same, True), (near, True), (near, False)
        exact, self._same, overlap, self._found = _count_matches(marks, *rules)

        self.main = _ratio(marks.item, self._same, self._others)
        self.f1 = self.main if marks.kind == "box" else _ratio(marks.item, exact, self._others)
        self.f1_overlap = _ratio(marks.item, overlap, self._others)
        lost = np.sum([self._others - self._found, overlap - self._same, self._found - overlap], axis=1)
        self.split = dict(zip(REMEDIES, (lost / lost.sum()).tolist(), strict=True)) if lost.any() else {}

    def __repr__(self) -> str:
        """Returns a line of text with the data's name and its F1."""
        return f"<MarkAgreement of {self.data.name}: F1 {self.main.spelled()}>"

    @cached_property
    def class_alpha(self) -> Coefficient:
        """Returns, as a `Coefficient` with its interval, Krippendorff's alpha for the classes that assessors gave to
        overlapping spans or boxes.
        """
        aligned = Alignment(self.marks)
        if not (aligned.size > 1).any():
            return Coefficient(reason="No two marks overlap.")
        votes = Votes(aligned.cluster, None, aligned.marks.label, np.ones(len(aligned.marks)))
        places = replace(self.data, items=pd.RangeIndex(len(aligned)), assessors=None, votes=votes, marks=None)
        return ScaledVotes(places).measure().krippendorff_alpha

    @cached_property
    def classes(self) -> pd.DataFrame:
        """Returns a table with a row for each class: its number of spans or boxes, and the F1 between assessors on them
        with an interval.
        """
        table = _ratios(self.marks.label, self.marks.item, self._same, self._others)
        names = {"Class": self.data.classes[table.index], "Marks": np.bincount(self.marks.label)[table.index]}
        return pd.concat([pd.DataFrame(names, table.index), table], axis=1)

    @cached_property
    def assessors(self) -> pd.DataFrame:
        """Returns a table of each assessor's F1 with the others, and shares of missed and extra marks, the lowest F1
        first. ASSESSORS_EXPLAINED describes the columns.
        """
        marks, names = self.marks, self.data.assessors
        assert names is not None
        item, who = marks.seen.T
        row = np.searchsorted(item * len(names) + who, marks.item * len(names) + marks.assessor)
        weights = None, self._others, self._same, self._found
        own, compared, same, found = (np.bincount(row, each, len(item)) for each in weights)
        theirs = np.bincount(item, own)[item] - own
        rows = pd.DataFrame({"Items": 1, "Marks": own, "own": compared, "theirs": theirs, "found": found})
        sums = rows.groupby(who).sum()
        table = sums[["Items", "Marks"]].join(_ratios(who, item, 2 * same, compared + theirs))
        table.insert(0, "Assessor", names[table.index])
        shares = {"Missed": 1 - sums["found"] / sums["theirs"], "Extra": 1 - sums["found"] / sums["own"]}
        return table.assign(**shares).sort_values("F1", kind="stable")

    @cached_property
    def items(self) -> pd.DataFrame:
        """Returns a table with a row for each item that was seen, indexed by its position, the most disputed first.

        "Disputed" is the number of marks on which two of the item's assessors differ, on average.
        """
        marks, n = self.marks, len(self.data.items)
        seen = np.bincount(marks.seen[:, 0], minlength=n)
        made, compared, same = (np.bincount(marks.item, w, n) for w in (None, self._others, self._same))
        table = pd.DataFrame({"Item": self.data.items, "Assessors": seen, "Marks": made, "F1": same})
        table = table.assign(F1=table["F1"] / compared, Disputed=(compared - same) / (seen * (seen - 1) / 2).clip(1))
        return table[seen > 0].sort_values("Disputed", ascending=False, kind="stable")

    @property
    def readings(self) -> list[tuple[str, Coefficient, str]]:
        """Returns a list with a triple for each overall F1 and, with several classes, for their alpha: its title, its
        `Coefficient` and a sentence on its meaning.
        """
        kind, same = self.marks.kind, "The share of marks that another assessor also made, with the same class"
        exact = "F1, exact", self.f1, f"{same} and the same ends."
        half = "F1 at IoU 0.5", self.main, f"{same} and an intersection of at least half of the union."
        near = "F1 by overlap", self.f1_overlap, f"{same} and {'any overlap' if kind == 'text' else 'an IoU of 0.25'}."
        alpha = "Alpha of the classes", self.class_alpha, "Krippendorff's alpha, only among marks that overlap."
        rules = {"text": [exact, near], "time": [half, near, exact], "box": [half, near]}[kind]
        return [*rules, alpha] if len(self.data.classes) > 1 else rules

    @cached_property
    def findings(self) -> list[Finding]:
        """Returns a list of a few `Finding`s, whose headlines say how often spans or boxes match, what most of the
        disagreement is about, and which classes or assessors lag.
        """
        main, plural = self.main, self.marks.plural
        if main.value is None:
            return [Finding("overall", "Agreement cannot be measured", _NO_PAIRS)]
        detail = f"{self.readings[0][0]}: {main.spelled()}. By overlap: {self.f1_overlap.spelled()}."
        found = [Finding("overall", f"{main.value:.0%} of an assessor's {plural} are matched by another's", detail)]
        if split := self.split:
            most = max(split, key=split.__getitem__)
            found.append(Finding("overall", f"{split[most]:.0%} of the disagreement is about {most}", REMEDIES[most]))
        classes, assessors = self.classes.sort_values("F1").query("Marks >= 10"), self.assessors.query("Items >= 5")
        for view, noun, table in (("classes", "Class", classes), ("assessors", "Assessor", assessors)):
            if len(low := table[table["High"] < 0.8 * main.value]):
                headline = f"Agreement is well below the rest for {listed(low[noun].tolist(), most=3)}"
                found.append(Finding(view, headline, f"The lowest F1 among {view} is {low['F1'].iloc[0]:.2f}."))
        return found

    def to_frame(self) -> pd.DataFrame:
        """Returns a table of `value`, `low` and `high`, with a row for each overall F1 and, with several classes, for
        their alpha.
        """
        return pd.DataFrame({title: asdict(each) for title, each, _ in self.readings}).T[["value", "low", "high"]]

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of plain values: the overall F1s and alpha, the F1 by class and by assessor, the kinds of
        disagreement, the findings and the notes. It has nothing by item.
        """
        overall = {"f1": self.f1, "f1_overlap": self.f1_overlap, "class_alpha": self.class_alpha}
        overall |= {"f1_iou": self.main} if self.marks.kind == "time" else {}
        found: dict[str, Any] = {name: each.to_json() for name, each in overall.items()}
        for name, table in (("classes", self.classes), ("assessors", self.assessors)):
            found[name] = records(table.astype({table.columns[0]: str}).rename(columns=str.lower))
        found["disagreement"] = self.split
        return found | {"findings": [*map(Finding.to_json, self.findings)], "notes": [*map(asdict, self.data.notes)]}


def f1_against_gold(merged: Marks, gold: Marks) -> Coefficient:
    """Returns, as a `Coefficient` with its interval, the F1 of one set of spans or boxes against the gold, on the items
    that the gold covers.
    """
    merged = merged.where(np.isin(merged.item, gold.seen[:, 0]))
    item, label, extent = (np.concatenate([getattr(merged, a), getattr(gold, a)]) for a in ("item", "label", "extent"))
    both = Marks(gold.kind, item, np.repeat([0, 1], [len(merged), len(gold)]), label, extent, gold.seen)
    return _ratio(item, _count_matches(both, (SAME_IOU[gold.kind], True))[0], np.ones(len(item)))


def _count_matches(marks: Marks, *rules: tuple[float, bool]) -> list[Ints]:
    """Returns a list with an array for each rule, of how many other assessors match each span or box one to one.

    A rule is the least IoU, and whether the classes must be the same.
    """
    extent = marks.extent
    if marks.kind != "box":  # Spans of no length still match their exact copies.
        extent = extent + np.outer(extent[:, 0] == extent[:, 1], [0, 1e-6])
    first, second, overlap = overlapping(marks.item, extent)
    pairs, who = np.c_[first, second], marks.assessor
    pairs = np.take_along_axis(pairs, np.argsort(who[pairs], axis=1), axis=1)
    # A node is a mark as it faces one other assessor, so that one matching serves every pair of assessors.
    nodes = [pd.factorize(pairs[:, side] * (who.max(initial=0) + 1) + who[pairs[:, 1 - side]])[0] for side in (0, 1)]
    is_alike, counts = marks.label[first] == marks.label[second], list[Ints]()
    for least, by_class in rules:
        allowed = (who[first] != who[second]) & (overlap >= least) & (is_alike | (not by_class))
        rows, columns = nodes[0][allowed], nodes[1][allowed]
        graph = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(pairs) + 1,) * 2)
        is_matched = maximum_bipartite_matching(graph, perm_type="column")[rows] == columns
        counts.append(np.bincount(pairs[allowed][is_matched].ravel(), minlength=len(marks)))
    return counts


def _ratio(item: Ints, matched: Ints | Floats, compared: Ints | Floats) -> Coefficient:
    """Returns the Coefficient Σ matched / Σ compared, with the interval of a ratio estimator over items."""
    codes = pd.factorize(item)[0]
    top, bottom = np.bincount(codes, matched), np.bincount(codes, compared)
    if not bottom.any():
        return Coefficient(reason=_NO_PAIRS)
    value, top, bottom = top.sum() / bottom.sum(), top[bottom > 0], bottom[bottom > 0]
    return estimate(value, (top - value * bottom) / bottom.mean(), floor=0, expected=bottom / bottom.mean())


def _ratios(group: Ints, item: Ints, matched: Ints | Floats, compared: Ints | Floats) -> pd.DataFrame:
    """Returns a table with the F1 of each group of marks and its interval, indexed by the group."""
    members = pd.Series(group).groupby(group).indices
    found = [_ratio(item[at], matched[at], compared[at]) for at in members.values()]
    figures = [(each.value, each.low, each.high) for each in found]
    return pd.DataFrame(figures, list(members), ["F1", "Low", "High"], dtype=float)
