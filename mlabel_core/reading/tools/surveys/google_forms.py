"""Google Forms' responses: a timestamp, perhaps an address, and a column per question."""

from mlabel_core.reading.formats.header import FORM_TIMESTAMPS
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export, Tool
from mlabel_core.reading.tools.surveys.responses import asks_one_item, only_responses, without_attention_checks


def _matches(export: Export) -> bool:
    """A time after the answers is as likely to close a table with a row per vote."""
    return export.column(*FORM_TIMESTAMPS) in export.columns[:3] and not asks_one_item(export, export.columns)


def _read(export: Export, options: ReadOptions) -> Export:
    (time,) = filter(None, [export.column(*FORM_TIMESTAMPS)])
    # A quiz adds marks and feedback beside each question.
    marks = [column for column in export.columns if column.endswith(("[Score]", "[Feedback]"))]
    return without_attention_checks(
        only_responses(export.assign("time", [time]).assign("ignore", marks), time, options)
    )


TOOL = Tool("Google Forms", "survey", _matches, _read)
