"""The figures of a piece of work, made from its saved choices. Pages, commands, the report and downloads draw these."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mlabel_core.analysis.disagreement.coefficients.splits import Split, likely_column, split_by, split_columns
from mlabel_core.analysis.disagreement.reliability import Reliability
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.judging.assessment import Assessment
from mlabel_core.analysis.judging.marking import marked_judges
from mlabel_core.data.errors import InputError
from mlabel_core.support.memo import Memo, T
from mlabel_core.work.project import Project


@dataclass(frozen=True, eq=False)
class WorkSummary:
    """Every figure of the project's question. Each is computed when first asked for, and kept in `memo`.

    `compare` names the facts about assessors to compare by. By default all are screened. If `guesses_split`, a
    question whose split the user has not chosen is split by a column that looks like a batch.
    """

    project: Project
    compare: tuple[str, ...] = ()
    memo: Memo = field(default_factory=Memo)
    guesses_split: bool = True

    def on(self, question: str) -> "WorkSummary":
        """Returns a `WorkSummary` that gives the figures of the named question of the same work."""
        return replace(self, project=self.project.on(question))

    @property
    def by_question(self) -> dict[str, "WorkSummary"]:
        """Returns a dict with each question's `WorkSummary`, by the question's name."""
        return {name: self.on(name) for name in self.project.datasets}

    def without_likely_split(self) -> "WorkSummary":
        """Returns a `WorkSummary` that splits agreement only by a column that the user chose, not a guessed one."""
        return replace(self, guesses_split=False)

    @property
    def disagreement(self) -> Summary:
        """Returns a `Summary`, which holds this question's figures of disagreement. They are at the chosen level of
        measurement, or nominal if the classes do not fit that.
        """
        data, scale = self.project.undecided, self.project.ordering.scale

        def summarise() -> Summary:
            """Returns a new summary, which carries the refusal if the level does not fit."""
            try:
                summary = Summary.of(data, *scale)
            except InputError as refusal:
                summary = replace(Summary.of(data), level_refusal=str(refusal))
            return summary.comparing(self.compare)

        return self._kept("disagreement", (data, scale, self.compare), summarise)

    @property
    def table(self) -> Reliability:
        """Returns a `Reliability`, which holds a row of agreement coefficients for each question."""
        summaries = {name: each.disagreement for name, each in self.by_question.items()}
        return self.memo.get("figures/table", summaries, lambda: Reliability(summaries, self.project.reading.ticked))

    @property
    def split_column(self) -> str | None:
        """Returns the name of the items' column by which agreement is split, or None for no split. It is the user's
        choice, or else a column that looks like a batch.
        """
        data, chosen = self.project.as_read, self.project.chosen.split
        if chosen in split_columns(data):
            return chosen
        if chosen == "" or not self.guesses_split:
            return None
        return self._kept("column", data, lambda: likely_column(data))

    @property
    def split(self) -> Split | None:
        """Returns a `Split`, which holds an `Agreement` for each value of `split_column`, or None without one."""
        scaled, column = self.disagreement.scaled, self.split_column
        return self._kept("split", (scaled, column), lambda: split_by(scaled, column) if column else None)

    @property
    def assessment(self) -> Assessment | None:
        """Returns an `Assessment`, which compares each judge with the people, or None if no judge answered. Every
        decision counts, refitted or not.
        """
        project, choices, log = self.project, self.project.chosen, self.project.log
        if not marked_judges(project.undecided):
            return None
        scaled = self.disagreement.everyone

        def assess() -> Assessment:
            """Returns the assessment with every decided label pinned."""
            return Assessment(scaled.with_data(project.pinned(log.labels)), audit_only=choices.audit_only)

        found = self._kept("judges", (scaled, log.labels, log.audit, choices.audit_only), assess)
        column = self.split_column if self.split_column in found.data.content.columns.map(str) else None
        return found.choosing(choices.epsilon, column, choices.rate_of)

    def _kept(self, name: str, key: object, compute: Callable[[], T]) -> T:
        """Returns what `compute` gives, cached by this name and question, and computed afresh if `key` changes."""
        return self.memo.get(f"figures/{name}/{self.project.question}", key, compute)
