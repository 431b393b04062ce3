"""The reliability table: a row for each question, which the page, the command, the report and the exports render."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement import citation
from mlabel_core.analysis.disagreement.assessors.records import count_people
from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE, Agreement, ScaledVotes
from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.analysis.disagreement.sets import MOST_SETS_COMPARED, SetAgreement, set_agreement
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.data.dataset import Note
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
        """Returns the question's Krippendorff's alpha."""
        return self.agreement.krippendorff_alpha

    @cached_property
    def figures(self) -> dict[str, Coefficient]:
        """Returns the question's coefficients that the table has a column for, by key."""
        found = self.agreement.coefficients | {"all_agree": chance.unanimity(self.scaled.tally)}
        return {key: found[key] for key in _HEADINGS if key in found}

    @property
    def sizes(self) -> dict[str, Any]:
        """Returns the question's name and level, and its numbers of items, assessors and classes."""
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
    """The reliability table. `ticked` gives the yes/no questions that each tick-all-that-apply question became."""

    summaries: Mapping[str, Summary]
    ticked: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return self.spelled().to_string(index=False)

    @cached_property
    def rows(self) -> list[ReliabilityRow]:
        """Returns a row for each question, in the files' order."""
        return [ReliabilityRow(name, each.scaled, each.agreement) for name, each in self.summaries.items()]

    @cached_property
    def weakest_first(self) -> list[ReliabilityRow]:
        """Returns the rows from the lowest alpha up. Those whose alpha is undefined come last."""
        return sorted(self.rows, key=lambda row: np.inf if row.alpha.value is None else row.alpha.value)

    @cached_property
    def sets(self) -> dict[str, SetAgreement]:
        """Returns the agreement on whole sets of ticks, for each tick-all-that-apply question whose classes are all
        here.
        """
        return {
            name: set_agreement([self.summaries[each].scaled.data for each in questions.values()])
            for name, questions in self.ticked.items()
            if len(questions) > 1 and set(questions.values()) <= self.summaries.keys()
        }

    @cached_property
    def without_each(self) -> pd.DataFrame:
        """Returns alpha with a row for each question and a column for the assessor left out, of the 20 busiest.

        It has no columns unless some question has three assessors. A cell is missing where alpha is undefined.
        """
        volume: Counter[Hashable] = Counter()
        for each in self.summaries.values():
            data = each.scaled.data
            if data.assessors is not None and data.votes.assessor is not None and (count_people(data) or 0) > 2:
                volume.update(dict(zip(data.assessors, np.bincount(data.votes.assessor).tolist(), strict=False)))
        names = sorted((name for name, _ in volume.most_common(MOST_LEFT_OUT)), key=natural_key)
        alphas = [[each.scaled.alpha_without(name) for name in names] for each in self.summaries.values()]
        return pd.DataFrame(alphas, index=list(self.summaries), columns=[*map(str, names)], dtype=float)

    @cached_property
    def finding(self) -> Finding:
        """Returns the finding that says on how many questions alpha is high, and where it is lowest."""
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
        """Returns the notes that a reader of the table needs, each once, with the questions that it concerns."""
        said: dict[Note, list[str]] = {}
        for row in self.rows:
            notes = [note for note in row.agreement.notes if note.code != "single-vote-items"]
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
        """Returns the sentences for a paper's methods, or "" if there is no agreement to report."""
        questions = {name: (each.scaled.data, each.agreement) for name, each in self.summaries.items()}
        sets = {name: (list(self.ticked[name].values()), found) for name, found in self.sets.items()}
        timed = (f'For "{name}": {said}' for name, each in self.summaries.items() for said in each.sentences_on_time)
        return " ".join([citation.table_sentence(questions, sets), *timed])

    @cached_property
    def likely_scales(self) -> dict[str, list[str]]:
        """Returns the classes from lowest to highest, for each nominal question that looks like a scale."""
        return {
            name: [str(step) for step in each.data.classes[steps]]
            for name, each in self.summaries.items()
            if each.scaled.scale.level == "nominal" and (steps := each.scaled.likely_scale) is not None
        }

    def to_frame(self) -> pd.DataFrame:
        """Returns the table as unrounded numbers, with a row for each question. Each figure has its
        `_low` and `_high`.
        """
        records = [row.sizes | figure_columns({key: row.figures.get(key) for key in self._keys}) for row in self.rows]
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
        """Returns the table as text, as it is printed. A column that no question has is left out."""
        frame = pd.DataFrame([row.sizes for row in self.rows]).dropna(axis=1).rename(columns=str.capitalize)
        for key in self._keys:
            frame[_HEADINGS[key]] = [_spelled(key, row.figures.get(key)) for row in self.rows]
        return frame.join(
            self._by_round.map(Coefficient.spelled, na_action="ignore").fillna("").add_prefix("Alpha, round ")
        )

    def spelled_sets(self) -> pd.DataFrame:
        """Returns a table of text with the agreement on whole sets, for each tick-all-that-apply question."""
        columns = ["Question", "Items", "Classes", "Same set", "Alpha, Jaccard", "Alpha, MASI"]
        rows = [
            (name, s.items, s.classes, _spelled("all_agree", s.exact), s.jaccard.spelled(), s.masi.spelled())
            for name, s in self.sets.items()
        ]
        return pd.DataFrame(rows, columns=columns)

    def spelled_without_each(self) -> pd.DataFrame:
        """Returns a table of text with alpha without each assessor or, of many, its lowest and highest."""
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
        """Returns the sentences that explain the table's columns."""
        headings = ["Items", *map(_HEADINGS.get, self._keys)]
        shown = {heading.partition(" (")[0]: meaning for heading, meaning in MEANINGS.items() if heading in headings}
        return " ".join(f"{heading}: {meaning[0].lower()}{meaning[1:]}" for heading, meaning in shown.items())

    def to_json(self) -> dict[str, Any]:
        """Returns the table's rows, the agreement on whole sets and the methods sentence."""
        without = self.without_each.astype(object).where(self.without_each.notna(), None)
        rows = [
            row.sizes | {key: found.to_json() for key, found in row.figures.items()} | {"alpha_without": dict(alphas)}
            for row, (_, alphas) in zip(self.rows, without.iterrows(), strict=True)
        ]
        sets = {name: found.to_json() for name, found in self.sets.items()}
        return {"rows": rows, "sets": sets, "methods_sentence": self.methods_sentence}

    @cached_property
    def _keys(self) -> list[str]:
        """Returns the keys of the figures that at least one question has, in the columns' order."""
        present = {key for row in self.rows for key in row.figures}
        return [key for key in _HEADINGS if key in present]


def figure_columns(figures: Mapping[str, Coefficient | None]) -> dict[str, float]:
    """Returns each figure's value and its `_low` and `_high` as spreadsheet cells, which are NaN where undefined."""
    parts = {"": "value", "_low": "low", "_high": "high"}
    cells = {
        key + suffix: getattr(found, part, None) for key, found in figures.items() for suffix, part in parts.items()
    }
    return {key: np.nan if cell is None else cell for key, cell in cells.items()}


def _spelled(key: str, found: Coefficient | None) -> str:
    """Returns one cell of the printed table: alpha with its interval, any other figure alone, or "" for none."""
    if found is None:
        return ""
    if key == "krippendorff_alpha" or found.value is None:
        return found.spelled()
    return format(found.value, "z.1%" if key in ("percent_agreement", "all_agree") else "z.2f")
