"""Our figures beside the paper's, as the table and the sentences that the page, the terminal and the docs share."""

from mlabel_core.teaching.experiments.outcome import Cell, Outcome
from mlabel_core.teaching.experiments.published import CANDIDATE_MODELS, CONDITIONS, MODELS, RANDOM_DISTRACTORS

# How far above a published error ours may be and still count as reproducing it, in points.
MARGIN = 2.0


def comparison_rows(outcome: Outcome) -> list[list[str]]:
    """A heading row, then a row a condition. Published errors are in brackets."""
    rows = [["Trained on", *MODELS.values()]]
    for condition in outcome.conditions:
        cells = {cell.model: _worded(outcome, cell) for cell in outcome.cells if cell.condition == condition}
        rows.append([CONDITIONS[condition], *(cells.get(model, "") for model in MODELS)])
    return rows


def legend(outcome: Outcome) -> str:
    spread = ", ± one standard deviation over the repeats" if outcome.protocol.repeats > 1 else ""
    return f"Test error in percent{spread}." + (" The published figure is in brackets." if outcome.paper else "")


def findings(outcome: Outcome) -> list[str]:
    """What the figures say, worked out from them."""
    conditions = [condition for condition in outcome.conditions if condition != "clean"]
    wins = sum(outcome.cell(each, "em").error < outcome.cell(each, "naive").error for each in conditions)
    sentences = [f"EM beats the naive model in {_of(wins, len(conditions))} conditions with distractors."]
    naive_bayes = f"Naive Bayes is wrong on {outcome.naive_bayes_error:.1f}% of the training items"
    if outcome.paper is None:
        return [*sentences, f"{naive_bayes}."]
    excess = excesses(outcome)
    worse = sum(each > MARGIN for each in excess)
    sentences.append(
        f"{_of(worse, len(excess)).capitalize()} EM and perfect-prior errors {'is' if worse <= 1 else 'are'} more than "
        f"{MARGIN:g} points above the published figure."
    )
    published = outcome.paper.naive_bayes_error
    easier = ", so our naive Bayes row is the easier one" if outcome.naive_bayes_error < published - MARGIN else ""
    return [*sentences, f"{naive_bayes}, against the paper's {published:g}%{easier}."]


def excesses(outcome: Outcome) -> list[float]:
    """By how many points each EM and perfect-prior error exceeds the published one."""
    return [
        cell.error - published
        for cell in outcome.cells
        if cell.model in ("em", "prior-perfect") and (published := outcome.published(cell)) is not None
    ]


def by_distractors(outcome: Outcome) -> dict[str, list[Cell]]:
    """Each model's cells with 0, 1, 2… random distractors. With none, every model is the supervised one."""
    conditions = [condition for condition in outcome.conditions if condition in RANDOM_DISTRACTORS]
    clean = outcome.cell("clean", "supervised")
    return {model: [clean, *(outcome.cell(each, model) for each in conditions)] for model in CANDIDATE_MODELS}


def _of(some: int, total: int) -> str:
    if some == total:
        return "both" if total == 2 else f"all {total}"
    return f"{some or 'none'} of the {total}"


def _worded(outcome: Outcome, cell: Cell) -> str:
    published = outcome.published(cell)
    return str(cell) if published is None else f"{cell} ({published:.1f})"
