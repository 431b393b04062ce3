"""SPSS and Stata files. A code's value label is the class, and a code that is declared missing is an empty cell."""

import io
import re
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading import limits
from mlabel_core.reading.cells import Cells, distinct_names, text_cells, text_of
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.wording import counted


def statistics_program(content: bytes) -> str | None:
    if content.startswith((b"$FL2", b"$FL3")):
        return "SPSS"
    # Before version 13: the format's number, the byte order, 1 and 0.
    return "Stata" if re.match(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", content[:20]) else None


def read_statistics(origin: Origin, content: bytes, program: str, options: ReadOptions) -> Sheet:
    import pyreadstat

    read: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    try:
        _, about = read(io.BytesIO(content), metadataonly=True, encoding=options.encoding)
        limits.check_table(about.number_rows or 0, about.number_columns, origin.name)
        codes, about = read(io.BytesIO(content), encoding=options.encoding)
    except InputError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise InputError(f"{origin.name} is a damaged or cut short {program} file ({error}). Save it again.") from error
    if codes.empty:
        raise NoVotes(f"{origin.name} has no rows. Save it again.")
    labels = _class_names(codes, about.variable_value_labels)
    columns, headings = distinct_names(codes.columns)
    frame = pd.DataFrame({name: _labelled(cells, labels.get(name, {})) for name, cells in codes.items()})
    sheet = Sheet(origin, frame.set_axis(columns, axis=1).set_axis(frame.index + 1), headings)
    if not labels:
        return sheet
    note = f"read the codes of {counted(len(labels), 'variable')} as their value labels, less those declared missing."
    return sheet.noting(origin.note("value-labels", note))


def _class_names(codes: pd.DataFrame, labels: dict[str, dict[Any, str]]) -> dict[str, dict[Any, str]]:
    """A rating scale with words only at its ends stays numbers, in every variable that uses it."""

    def has_gaps(variable: str) -> bool:
        numbers, cells = [code for code in labels[variable] if not isinstance(code, str)], codes[variable]
        return bool(numbers and cells[~cells.isin(numbers)].between(min(numbers), max(numbers)).any())

    scales = [labels[variable] for variable in labels if has_gaps(variable)]
    return {variable: own for variable, own in labels.items() if own not in scales}


def _labelled(cells: Cells, labels: dict[Any, str]) -> Cells:
    codes = text_cells(cells.astype(object) if cells.dtype == "str" else cells)
    named = {text_of(code): text_of(label) for code, label in labels.items()}
    return codes.map(named).fillna(codes).astype("str") if named else codes
