"""Formats that store typed columns: Parquet, SPSS and Stata."""

import io
import re
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from mlabel_core.data.errors import NoVotes
from mlabel_core.reading import limits
from mlabel_core.reading.cells import Cells, distinct_names, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.sheet import Origin, Sheet, refusing
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.wording import counted


def statistics_program(content: bytes) -> str | None:
    """Returns "SPSS" or "Stata" for a file of either program, and otherwise None."""
    if content.startswith((b"$FL2", b"$FL3")):
        return "SPSS"
    # Before version 13: the format's number, the byte order, 1 and 0.
    return "Stata" if re.match(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", content[:20]) else None


def read_statistics(origin: Origin, content: bytes, program: str, options: ReadOptions) -> Sheet:
    """Returns a `Sheet` of an SPSS or Stata file, with value labels for codes and no code that is declared missing."""
    import pyreadstat

    read: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    errors = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError)
    with refusing(errors, f"{origin.name} is a damaged or cut short {program} file", "Save it again."):
        _, about = read(io.BytesIO(content), metadataonly=True, encoding=options.encoding)
        limits.check_table(about.number_rows or 0, about.number_columns, origin.name)
        codes, about = read(io.BytesIO(content), encoding=options.encoding)
    for name, kind in about.readstat_variable_types.items():
        if kind == "float" and codes[name].dtype.kind == "f":  # Stata shows its four-byte 0.10000000149 as 0.1.
            codes[name] = codes[name].to_numpy("float32").astype(str).astype(float)
    labels = _safe_labels(codes, about.variable_value_labels)
    sheet = _sheet(origin, list(codes), [_labelled(cells, labels.get(name, {})) for name, cells in codes.items()])
    said = f"read the codes of {counted(len(labels), 'variable')} as their value labels, less those declared missing."
    return sheet.noting("value-labels", said) if labels else sheet


def _safe_labels(codes: pd.DataFrame, labels: dict[str, dict[Any, str]]) -> dict[str, dict[Any, str]]:
    """Returns a dict of each variable whose value labels may stand for its codes, with those labels by code.

    The programs compare codes, so labels must neither merge two codes nor part one. Codes stay where several share a
    label, where a scale has words only at its ends, and where another rater's variable has the codes but no labels.
    """
    used = {str(name): frozenset(cells.dropna().unique()) for name, cells in codes.items()}
    every = frozenset().union(*(used[name] for name in labels))
    bare = [name for name in used if name not in labels and not names.says(name, "item", "assessor")]
    bare_codes, bare_by_stem = {used[name] for name in bare}, {_stem(name): used[name] for name in bare if used[name]}

    def is_unsafe(name: str, own: dict[Any, str]) -> bool:
        """Returns whether this variable's value labels would merge two codes or part one."""
        numbers, words = [code for code in own if not isinstance(code, str)], [own[c] for c in own.keys() & every]
        has_gaps = bool(numbers) and any(min(numbers) < code < max(numbers) for code in used[name] - own.keys())
        has_twin = used[name] in bare_codes or bare_by_stem.get(_stem(name), {None}) <= own.keys()
        return has_gaps or has_twin or len(set(words)) < len(words)

    unsafe = [own for name, own in labels.items() if is_unsafe(name, own)]
    return {name: own for name, own in labels.items() if own not in unsafe}


def _stem(variable: str) -> str:
    """Returns a variable's name without its number or closing letter: "rater" for "rater_2" and for "rater_b"."""
    return re.sub(r"_?\d+|_[a-z]$", "", variable.lower())


def _labelled(cells: Cells, labels: dict[Any, str]) -> Cells:
    """Returns a variable's cells as text, with its value label in place of each code that has one."""
    codes = text_cells(cells.astype(object) if cells.dtype == "str" else cells)
    named = {text_of(code): text_of(label) for code, label in labels.items()}
    return codes.map(named).fillna(codes).astype("str") if named else codes


def read_parquet(origin: Origin, content: bytes) -> Sheet:
    """Returns a `Sheet` of a Parquet file, whose numbers keep their type.

    It is read a column at a time to spare memory.
    """
    fault = f"{origin.name} is a damaged or cut short Parquet file"
    with refusing((pa.ArrowException, OSError, ValueError, KeyError), fault, "Export it again.", cause=False):
        layout = parquet.read_metadata(pa.BufferReader(content))
        schema = layout.schema.to_arrow_schema()
        limits.check_table(layout.num_rows, layout.num_columns, origin.name)
        sizes = (layout.row_group(group).total_byte_size for group in range(layout.num_row_groups))
        limits.check_unpacked(sum(sizes), origin.name)
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        reader = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts).reader
        headings = [re.sub(r"^__index_level_\d+__$", "", name) for name in schema.names]
        return _sheet(origin, headings, [_from_arrow(reader.read_column(at)) for at in range(len(schema))])


def _from_arrow(column: pa.ChunkedArray) -> Cells:
    """Returns an Arrow column as a Series, with nested values as Python lists and objects."""
    column.validate(full=True)
    if pa.types.is_nested(column.type):
        return pd.Series(column.to_pylist(), dtype=object)
    # As floats, whole numbers with gaps would lose the last digits of a long id.
    whole = {column.type: pd.ArrowDtype(column.type)} if pa.types.is_integer(column.type) and column.null_count else {}
    return pd.Series(column.to_pandas(types_mapper=whole.get))


def _sheet(origin: Origin, headings: list[str], columns: list[Cells]) -> Sheet:
    """Returns the columns as a `Sheet` whose rows are numbered from 1, and refuses a table without rows."""
    distinct, repeated = distinct_names(headings)
    frame = pd.DataFrame(dict(zip(distinct, columns, strict=True)), copy=False)
    if frame.empty:
        raise NoVotes(f"{origin.name} has no rows. Export or save it again.")
    return Sheet(origin, frame.set_axis(frame.index + 1), repeated)
