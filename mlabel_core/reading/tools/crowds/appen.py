"""Appen's, formerly CrowdFlower's and Figure Eight's, full report and JSON report."""

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import is_true
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.nested import as_object, dig, objects, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.checkboxes import with_checkbox_questions
from mlabel_core.reading.tools.export import Export, Tool

_BOOKKEEPING = (
    "golden",
    "id",
    "missed",
    "started at",
    "tainted",
    "channel",
    "trust",
    "country",
    "region",
    "city",
    "ip",
)


def _matches(export: Export) -> bool:
    own = {column.lower() for column in export.columns}
    is_report = "_unit_id" in own and bool(own & {"_worker_id", "_trusted_judgments", "_unit_state"})
    return is_report or export.has("_unit_id", "_worker_id", "_tainted") or export.has("results", "data", "job_id")


def _read(export: Export, options: ReadOptions) -> Export:
    if export.has("results", "job_id"):
        export = _unnested(export)
    if not export.has("_worker_id"):
        raise InputError(
            f"{export.origin.name} is Appen's aggregated report, which has each item's result but no votes. Download "
            "the full report instead."
        )
    export = export.without(is_true(export.cells("_tainted")), "tainted judgment")
    for role, name in (("item", "_unit_id"), ("assessor", "_worker_id"), ("time", "_created_at")):
        # The job's own data may have a column of the same name, less the underscore.
        exact = [column for column in export.columns if column.lower() == name]
        export = export.assign(role, exact or [export.column(name)])
    export = export.assign("gold", [column for column in export.free if names.words(column).endswith(" gold")])
    own = [column for column in export.free if column.startswith("_") or names.words(column).endswith(" gold reason")]
    if not any(column.startswith("_") for column in export.columns):
        own += [column for column in export.free if names.words(column) in _BOOKKEEPING]
    return with_checkbox_questions(export.assign("ignore", own))


def _unnested(export: Export) -> Export:
    rows = [
        as_object(unit.get("data"))
        | as_object(judgment.get("data"))
        | {f"_{key}": judgment.get(key) for key in ("worker_id", "created_at", "tainted")}
        | {"_unit_id": unit.get("id")}
        for unit in records(export.frame)
        for judgment in objects(dig(unit, "results", "judgments"))
    ]
    return export.rebuilt(frame_of(rows, export.origin.name), {})


TOOL = Tool("Appen", "long", _matches, _read)
