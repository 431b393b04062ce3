"""The reliability table as a file for a paper or a spreadsheet."""

import re
from collections.abc import Callable, Iterator

import pandas as pd

from mlabel_core.analysis.disagreement.reliability import Reliability, figure_columns
from mlabel_core.work.export import table_bytes

FORMATS = {"csv": "CSV", "xlsx": "Excel", "md": "Markdown", "tex": "LaTeX"}

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a row's end these would be read as its options.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "κ": r"$\kappa$",
}
_MOST_ROWS_ON_A_PAGE = 40


def reliability_bytes(table: Reliability, format: str) -> bytes:
    """Returns the bytes of a file of each question's agreement coefficients: unrounded numbers in a spreadsheet, or
    text in Markdown or LaTeX.
    """
    if format == "md":
        return "\n\n".join(_document(table, _markdown, _markdown_table)).encode() + b"\n"
    if format == "tex":
        parts = ["% Needs \\usepackage{booktabs,graphicx}", *_document(table, _latex, _latex_table)]
        return "\n\n".join(parts).encode() + b"\n"
    return table_bytes(_spreadsheet(table), format)


def _spreadsheet(table: Reliability) -> pd.DataFrame:
    """Returns a DataFrame with a row of unrounded coefficients for each question. A tick-all-that-apply question adds
    two rows, which compare whole sets of ticks by the Jaccard and MASI distances.
    """
    sets = [
        {"question": name, "level": f"sets ({distance})", "items": found.items, "classes": found.classes}
        | figure_columns({"percent_agreement": found.exact, "krippendorff_alpha": alpha})
        for name, found in table.sets.items()
        for distance, alpha in (("Jaccard", found.jaccard), ("MASI", found.masi))
    ]
    return pd.concat([table.to_frame(), pd.DataFrame(sets)], ignore_index=True) if sets else table.to_frame()


def _document(
    table: Reliability, text: Callable[[object], str], tabulated: Callable[[pd.DataFrame, str], str]
) -> Iterator[str]:
    """Yields the text of each table and paragraph of a Markdown or LaTeX file on the questions' reliability, as the two
    given functions write them.
    """
    yield tabulated(table.spelled(), "Reliability of each question")
    yield text(" ".join([table.legend, *(note.message for note in table.notes)]))
    if table.sets:
        yield tabulated(table.spelled_sets(), "Agreement on whole sets of ticks")
    if len(table.without_each.columns):
        yield tabulated(table.spelled_without_each(), "Alpha without each assessor")
    if table.methods_sentence:
        yield text(table.methods_sentence)


def _markdown(text: object) -> str:
    """Returns text on one line, escaped so that Markdown shows it as it is."""
    return re.sub(r"[\\`*_\[\]<>|#$~&@^]|:(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(str(text).split()))


def _markdown_table(frame: pd.DataFrame, caption: str) -> str:
    """Returns a table in Markdown, under its caption."""
    rule = [":--" if name in ("Question", "Level") else "--:" for name in frame.columns]
    header, *rows = ([_markdown(cell) for cell in row] for row in [frame.columns, *frame.to_numpy()])
    return f"**{caption}**\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])


def _latex(text: object) -> str:
    """Returns text on one line, escaped for LaTeX, with proper quotation marks and minus signs."""
    escaped = " ".join(str(text).split()).translate(str.maketrans(_LATEX))
    return re.sub(r"(?<![^ (])-(?=[0-9])", "$-$", re.sub(r'(?<![^ (])"([^"]*)"', r"``\1''", escaped))


def _latex_table(frame: pd.DataFrame, caption: str) -> str:
    """Returns a table as a LaTeX float for each pageful of rows, shrunk only if it is wider than the text."""
    alignment = "".join("l" if name in ("Question", "Level") else "r" for name in frame.columns)
    floats = []
    escaped = frame.map(_latex).rename(columns=_latex)
    for start in range(0, len(frame), _MOST_ROWS_ON_A_PAGE):
        body = escaped[start : start + _MOST_ROWS_ON_A_PAGE].to_latex(index=False, column_format=alignment).strip()
        title = rf"\caption{{{caption}{' (continued)' if start else ''}}}"
        shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        floats.append("\n".join([r"\begin{table}[htbp]", r"\centering", title, shrink, body + "}", r"\end{table}"]))
    return "\n\n".join(floats)
