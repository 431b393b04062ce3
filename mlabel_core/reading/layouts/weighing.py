"""Weighs the readings of a table.

Each layout proposes the plans that it can see in the table, with the evidence for each from names and structure. How
well the assessors would agree is never evidence. When `forced`, the layout is known, and a proposal asks for less.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from mlabel_core.reading.columns import names
from mlabel_core.reading.layouts import counts, long, survey, wide
from mlabel_core.reading.layouts.plan import Plan, Rival
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.reading.options import ONE_QUESTION

_PROPOSALS: dict[str, Callable[[Shape, bool], Iterator[Plan]]] = {
    "candidates": long.candidates,
    "cross-table": counts.cross_table,
    "long": long.long,
    "counts": counts.counts,
    "wide": wide.wide,
    "survey": survey.survey,
    "per-assessor": long.per_assessor,
}
# Two readings this close in weight are a doubt in themselves. Within the second, a reading is plausible.
_CLOSE, _PLAUSIBLE = 0.9, 4.5
# Usual names that the cells bear out. No later proposal could come near it.
_DECISIVE = 10.5
_TOO_FEW_ROWS = 8


def weigh(shape: Shape, layout: str) -> Plan | None:
    """The best reading, with its rivals. None if the table holds no votes."""
    if layout == "per-assessor" and shape.named("assessor") and not shape.tool:
        layout = "long"
    if layout == "auto" and ONE_QUESTION in shape.asked and (pooled := weigh(shape, "wide")):
        return pooled
    tried = _PROPOSALS if layout == "auto" else {layout: _PROPOSALS[layout]}
    plans: list[Plan] = []
    for propose in tried.values():
        plans += propose(shape, layout != "auto")
        if any(plan.weight >= _DECISIVE and not plan.guessed for plan in plans):
            break
    if layout == "auto":
        plans = [plan for plan in plans if plan.weight > 0 or plan.layout in ("per-assessor", "wide", "long")]
    if not plans:
        return None
    best, *others = sorted(plans, key=lambda plan: -plan.weight)
    others = [plan for plan in others if plan.weight > best.weight - _PLAUSIBLE and _differs(shape, plan, best)]
    rivals = [Rival(_kind(plan, best), plan.description, plan.choices) for plan in others]
    doubts = best.doubts
    if others and others[0].weight > best.weight - _CLOSE and shape.size >= _TOO_FEW_ROWS:
        reason = f"{shape.name} can be read in two ways, and it was taken that {best.description}."
        doubts = (*doubts, rivals[0].doubt("two-readings", reason))
    if layout == "auto":
        rivals += _always_plausible(shape, best)
    return replace(best, rivals=(*rivals, *best.rivals), doubts=doubts)


def _differs(shape: Shape, plan: Plan, best: Plan) -> bool:
    """An item's text for its id, which pairs the same rows, is no other reading."""
    if not plan.choices or plan.choices == best.choices or plan.weight <= -5:
        return False
    ours, theirs = best.having("item"), plan.having("item")
    is_same = plan.layout == best.layout and all(
        plan.having(role) == best.having(role) for role in ("assessor", "question")
    )
    if not (is_same and ours and theirs) or plan.layout == "wide":
        return True
    repetitions = [shape.cells.repetition(*columns) for columns in (ours, theirs, {*ours, *theirs})]
    return max(repetitions) > 1.1 * min(repetitions)


def _kind(plan: Plan, best: Plan) -> Literal["items", "questions", "other"]:
    if {plan.layout, best.layout} == {"wide", "survey"} or set(plan.having("assessor")) & set(best.having("item")):
        return "items"
    return "questions" if len(best.questions) > 1 and plan.layout == "wide" else "other"


def _always_plausible(shape: Shape, best: Plan) -> list[Rival]:
    """Readings that little speaks for, and that only the cells' disagreement could bring to mind."""
    if not best.guessed:
        return []
    if best.layout == "wide" and any(names.says(column, "text", "item") for column in shape.columns):
        return [
            Rival(
                "questions", "the columns are one assessor's answers to several questions", {"layout": "per-assessor"}
            )
        ]
    if best.layout == "wide":
        return [Rival("items", "each row is an assessor, and each column an item", {"layout": "survey"})]
    if best.layout == "survey":
        return [Rival("items", "each row is an item, and each column an assessor", {"layout": "wide"})]
    return []
