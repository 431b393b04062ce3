"""doccano: a zip with a file for each member, every one listing every example."""

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import TICKS, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.nested import as_list
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import no_classification
from mlabel_core.reading.tools.export import Export, Tool


def _matches(export: Export) -> bool:
    column = export.column("label", "cats")
    if not column or not export.has("id") or not export.column("text", "data", "filename"):
        return False
    if any(names.says(each, "assessor") or names.voter_question(each) is not None for each in export.columns):
        return False
    if any(each.endswith("s") and names.says(each[:-1], "assessor") for each in export.columns):
        return False
    is_listed = export.frame[column].dtype == object and not export.origin.typed
    return ("Comments" in export.frame or is_listed or export.origin.owner == "all") and export.cells("id").is_unique


def _read(export: Export, options: ReadOptions) -> Export:
    (column,) = filter(None, [export.column("label", "cats")])
    labels = [as_list(cell) for cell in export.frame[column]]
    if any(isinstance(label, list | tuple | dict) for each in labels for label in each):
        raise no_classification(export, ["spans or regions"])
    if export.origin.owner.rpartition("/")[2] == "all":
        raise InputError(
            f"{export.origin.name} is a doccano export that does not say which assessor gave each label, because the "
            'project shares its annotations. Turn off "Share annotations across all users" and export again.'
        )
    ticks = text_cells(pd.Series(labels, export.frame.index, object))
    if export.frame[column].dtype != object:
        ticks = ticks.str.replace(r"([^#\s])#([^#\s])", rf"\1{TICKS}\2", regex=True)
    export = export.with_cells({column: ticks}).assign_first(item="id").assign("label", [column])
    return export.assign("ignore", [export.column("Comments")])


TOOL = Tool("doccano", "per-assessor", _matches, _read)
