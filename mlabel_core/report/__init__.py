"""The report, one HTML file that needs no network; the reliability table as a file; and results in a notebook."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlabel_core.data.dataset import Dataset


def report(
    data: "Dataset | Mapping[str, Dataset]",
    out: str | os.PathLike[str],
    level: str = "nominal",
    order: Sequence[object] | None = None,
    **settings: Any,
) -> None:
    """Writes the HTML report on what `read` or `read_questions` returns. `settings` are those of `fit`."""
    from mlabel_core.report.page import work_on, write_report

    write_report(work_on(data, level, order), Path(out), settings)
