"""Toloka's results: a row per task and worker, with INPUT:, OUTPUT:, GOLDEN: and ASSIGNMENT: columns."""

from dataclasses import replace

from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export, Tool


def _matches(export: Export) -> bool:
    return bool(export.prefixed("output:") and (export.prefixed("input:") or export.prefixed("assignment:")))


def _read(export: Export, options: ReadOptions) -> Export:
    is_void = export.cells("ASSIGNMENT:status").str.upper().isin(["REJECTED", "SKIPPED", "EXPIRED"])
    export = export.without(is_void, "row", "of rejected, skipped or expired work").assign_first(
        item="ASSIGNMENT:task_id",
        assessor="ASSIGNMENT:worker_id",
        time=("ASSIGNMENT:submitted", "ASSIGNMENT:started"),
    )
    export, outputs = _shortened(export, "output:")
    export, golden = _shortened(export, "golden:", "_gold")
    export, inputs = _shortened(export, "input:")
    export = export.assign("label", outputs).assign("gold", golden)
    export = export.assign("ignore", [column for column in export.free if column not in inputs])
    if export.having("item"):
        return export
    taken = "it has no task id, so took all the inputs together as the item."
    return export.assign("item", inputs).noting("guessed-role", taken)


def _shortened(export: Export, prefix: str, suffix: str = "") -> tuple[Export, list[str]]:
    """The columns that start so lose their prefix, where that name is not taken."""
    short = {column: name + suffix for name, column in export.prefixed(prefix).items()}
    new = {column: name if name and name not in export.frame else column for column, name in short.items()}
    return replace(export, frame=export.frame.rename(columns=new)), list(new.values())


TOOL = Tool("Toloka", "long", _matches, _read)
