"""The reliability table: a row for each question, which the page, the command, the report and the exports render."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement import citation
from mlabel_core.analysis.disagreement.assessors.records import count_people
from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.coefficients.overall import (
    FEW_ITEMS,
    RELIABLE,
    TENTATIVE,
    Agreement,
    ScaledVotes,
)
from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.analysis.disagreement.sets import MOST_SETS_COMPARED, SetAgreement, set_agreement
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.support.display import Plotted
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed, natural_key

MOST_LEFT_OUT = 20
ALPHA_HEADING = "Alpha (95% CI)"
_MOST_COLUMNS = 8

_HEADINGS = {
    "percent_agreement": "Agreement",
    "all_agree": "All agree",
    "krippendorff_alpha": ALPHA_HEADING,
    "cohen_kappa": "Cohen's κ",
    "fleiss_kappa": "Fleiss's κ",
    "gwet_ac1": "Gwet's AC1",
    "kappa_quadratic": "Weighted κ",
    "icc_single": "ICC",
}
MEANINGS = {
    "Items": "Those with two votes or more, on which the figures rest.",
    "Agreement": "The share of pairs of votes on an item that match, which is Holsti's coefficient when everyone "
    "codes every item.",
    "All agree": "The share of items on which every vote is the same.",
    ALPHA_HEADING: "Agreement beyond chance at the question's level, by Krippendorff.",
    "Weighted κ": "Kappa with quadratic weights, Cohen's for two assessors and Fleiss's for more.",
    "ICC": "The intraclass correlation of absolute agreement, for a single rating.",
}
SETS_EXPLAINED = (
    "Each answer counts as one set, so that a partial overlap earns part of a match. Jaccard's distance goes by the "
    "share of ticks in common, and MASI is stricter."
)


@dataclass(frozen=True)
class ReliabilityRow:
    """One question's row of the table."""

    question: str
    scaled: ScaledVotes
    agreement: Agreement

    @property
    def alpha(self) -> Coefficient:
        return self.agreement.krippendorff_alpha

    @cached_property
    def figures(self) -> dict[str, Coefficient]:
        found = self.agreement.coefficients | {"all_agree": chance.unanimity(self.scaled.tally)}
        return {key: found[key] for key in _HEADINGS if key in found}

    @property
    def sizes(self) -> dict[str, Any]:
        level, items = self.agreement.level, self.agreement.paired_items
        sizes = {
            "level": level,
            "items": items,
            "assessors": count_people(self.scaled.data),
            "classes": len(self.scaled.voted_classes),
        }
        return {"question": self.question, **sizes}


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Plotted):
    """`ticked` gives, for each tick-all-that-apply question, the yes/no question that each of its classes became."""

    summaries: Mapping[str, Summary]
    ticked: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return self.spelled().to_string(index=False)

    @cached_property
    def rows(self) -> list[ReliabilityRow]:
        return [ReliabilityRow(name, each.scaled, each.agreement) for name, each in self.summaries.items()]

    @cached_property
    def weakest_first(self) -> list[ReliabilityRow]:
        """Those whose alpha is undefined come last."""
        return sorted(self.rows, key=lambda row: np.inf if row.alpha.value is None else row.alpha.value)

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return tuple(dict.fromkeys(doubt for each in self.summaries.values() for doubt in each.data.doubts))

    @cached_property
    def sets(self) -> dict[str, SetAgreement]:
        """For each tick-all-that-apply question that has all its classes in the table."""
        return {
            name: set_agreement([self.summaries[each].scaled.data for each in questions.values()])
            for name, questions in self.ticked.items()
            if len(questions) > 1 and set(questions.values()) <= self.summaries.keys()
        }

    @cached_property
    def without_each(self) -> pd.DataFrame:
        """Alpha, with a row a question and a column for the assessor who is left out: the busiest, if there are many.

        It has no columns unless some question has three assessors. A cell is missing where alpha is undefined.
        """
        volume: Counter[str] = Counter()
        for each in self.summaries.values():
            data = each.scaled.data
            if data.assessors is not None and data.votes.assessor is not None and (count_people(data) or 0) > 2:
                volume.update(
                    dict(zip(map(str, data.assessors), np.bincount(data.votes.assessor).tolist(), strict=False))
                )
        names = sorted((name for name, _ in volume.most_common(MOST_LEFT_OUT)), key=natural_key)
        alphas = [[each.scaled.alpha_without(name) for name in names] for each in self.summaries.values()]
        return pd.DataFrame(alphas, index=list(self.summaries), columns=names, dtype=float)

    @cached_property
    def finding(self) -> Finding:
        measured = [(row.question, row.alpha.value) for row in self.weakest_first if row.alpha.value is not None]
        if not measured:
            return Finding("questions", "Alpha is undefined for every question", str(self.rows[0].alpha.reason))
        reliable, weak = sum(a >= RELIABLE for _, a in measured), sum(a < TENTATIVE for _, a in measured)
        headline = f"Alpha reaches {RELIABLE} on {reliable or 'none'} of {counted(len(self.rows), 'question')}"
        (weakest, lowest), (strongest, highest) = measured[0], measured[-1]
        detail = f"It is lowest on {listed([weakest])}, at {lowest:z.2f}"
        detail += f", and highest on {listed([strongest])}, at {highest:z.2f}." if highest > lowest else "."
        if weak:
            detail += f" On {counted(weak, 'question')} it is below the {TENTATIVE} asked for tentative conclusions."
        return Finding("questions", headline, detail)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """What a reader of the table alone must know."""
        said: dict[Note, list[str]] = {}
        for row in self.rows:
            notes = [note for note in row.agreement.notes if note.code not in ("few-items", "single-vote-items")]
            if 0 < row.agreement.paired_items < FEW_ITEMS:
                notes.append(Note("few-items", f"The figures are rough, with fewer than {FEW_ITEMS} items."))
            if row.alpha.reason:
                notes.append(Note("undefined", f"Alpha is undefined. {row.alpha.reason}"))
            if self.summaries[row.question].leaves_out_judges:
                notes.append(Note("people-alone", "The figures are for the people alone, without the judges."))
            for note in notes:
                said.setdefault(note, []).append(row.question)
        for name in (name for name, found in self.sets.items() if found.is_sampled):
            message = f"Chance agreement on whole sets is estimated from {MOST_SETS_COMPARED:,} of the answers."
            said.setdefault(Note("sets-sampled", message), []).append(name)
        if (most := max(row.sizes["assessors"] or 0 for row in self.rows)) > MOST_LEFT_OUT:
            message = f"Alpha without each assessor covers the {MOST_LEFT_OUT} busiest of {most:,}."
            said[Note("busiest-left-out", message)] = list(self.summaries)
        return tuple(
            note if len(names) == len(self.rows) else Note(note.code, f"{listed(names)}: {note.message}")
            for note, names in said.items()
        )

    @cached_property
    def methods_sentence(self) -> str:
        """Empty while there is a doubt."""
        if self.doubts:
            return ""
        questions = {name: (each.scaled.data, each.agreement) for name, each in self.summaries.items()}
        sets = {name: (list(self.ticked[name].values()), found) for name, found in self.sets.items()}
        timed = (f'For "{name}": {said}' for name, each in self.summaries.items() for said in each.sentences_on_time)
        return " ".join([citation.table_sentence(questions, sets), *timed])

    @property
    def methods_or_why_not(self) -> str:
        return citation.AWAITS_DOUBTS if self.doubts else self.methods_sentence

    @cached_property
    def likely_scales(self) -> dict[str, list[str]]:
        """The order of the classes, for each nominal question that looks like a scale."""
        return {
            name: [str(step) for step in each.data.classes[steps]]
            for name, each in self.summaries.items()
            if each.scaled.scale.level == "nominal" and (steps := each.scaled.likely_scale) is not None
        }

    def to_frame(self) -> pd.DataFrame:
        """Unrounded numbers, a row a question. Each figure has its `_low` and `_high`."""
        records = []
        for row in self.rows:
            figures = row.figures
            cells = {
                f"{key}{suffix}": getattr(figures.get(key, Coefficient()), part)
                for key in self._keys
                for suffix, part in (("", "value"), ("_low", "low"), ("_high", "high"))
            }
            records.append(row.sizes | {key: np.nan if cell is None else cell for key, cell in cells.items()})
        frame = pd.DataFrame(records).astype({"assessors": "Int64"})
        without = self.without_each.add_prefix("alpha_without_").reset_index(drop=True)
        by_round = self._by_round.map(lambda alpha: alpha.value, na_action="ignore").astype(float)
        return pd.concat([frame, without, by_round.add_prefix("alpha_round_")], axis=1)

    @cached_property
    def _by_round(self) -> pd.DataFrame:
        """Returns alpha as a Coefficient, with a row for each question and a column for each round, if any."""
        rounds = (each.rounds.agreements if each.rounds else {} for each in self.summaries.values())
        return pd.DataFrame([{name: found.krippendorff_alpha for name, found in each.items()} for each in rounds])

    def spelled(self) -> pd.DataFrame:
        """As it is printed. A column that no question has is left out."""
        frame = pd.DataFrame([row.sizes for row in self.rows]).dropna(axis=1).rename(columns=str.capitalize)
        for key in self._keys:
            frame[_HEADINGS[key]] = [_spelled(key, row.figures.get(key)) for row in self.rows]
        return frame.join(
            self._by_round.map(Coefficient.spelled, na_action="ignore").fillna("").add_prefix("Alpha, round ")
        )

    def spelled_sets(self) -> pd.DataFrame:
        columns = ["Question", "Items", "Classes", "Same set", "Alpha, Jaccard", "Alpha, MASI"]
        rows = [
            (name, s.items, s.classes, _spelled("all_agree", s.exact), s.jaccard.spelled(), s.masi.spelled())
            for name, s in self.sets.items()
        ]
        return pd.DataFrame(rows, columns=columns)

    def spelled_without_each(self) -> pd.DataFrame:
        """A column for each of a few assessors. Of many, only those whose absence moves alpha furthest."""
        without, table = self.without_each, self.without_each.add_prefix("Without ")
        if without.empty:
            return pd.DataFrame()
        if len(without.columns) > _MOST_COLUMNS:
            table = pd.DataFrame({"At the lowest": without.min(axis=1), "At the highest": without.max(axis=1)})
        table.insert(0, "Everyone", np.array([row.alpha.value for row in self.rows], dtype=float))
        spelled = table.map(lambda alpha: "" if np.isnan(alpha) else f"{alpha:z.2f}")
        if len(without.columns) > _MOST_COLUMNS:
            spelled["Highest without"] = without.fillna(-np.inf).idxmax(axis=1).where(without.notna().any(axis=1), "")
        return spelled.rename_axis("Question").reset_index()

    @property
    def legend(self) -> str:
        headings = ["Items", *map(_HEADINGS.get, self._keys)]
        return " ".join(
            f"{heading.partition(' (')[0]}: {meaning[0].lower()}{meaning[1:]}"
            for heading, meaning in MEANINGS.items()
            if heading in headings
        )

    def to_json(self) -> dict[str, Any]:
        without = self.without_each
        return {
            "rows": [
                {
                    **row.sizes,
                    **{key: found.to_json() for key, found in row.figures.items()},
                    "alpha_without": {name: None if np.isnan(alpha) else alpha for name, alpha in alphas.items()},
                }
                for row, (_, alphas) in zip(self.rows, without.iterrows(), strict=True)
            ],
            "sets": {
                name: {
                    "items": found.items,
                    "classes": found.classes,
                    **{key: getattr(found, key).to_json() for key in ("exact", "jaccard", "masi")},
                }
                for name, found in self.sets.items()
            },
            "methods_sentence": self.methods_sentence,
        }

    @cached_property
    def _keys(self) -> list[str]:
        present = {key for row in self.rows for key in row.figures}
        return [key for key in _HEADINGS if key in present]


def _spelled(key: str, found: Coefficient | None) -> str:
    if found is None:
        return ""
    if key == "krippendorff_alpha" or found.value is None:
        return found.spelled()
    return format(found.value, "z.1%" if key in ("percent_agreement", "all_agree") else "z.2f")
