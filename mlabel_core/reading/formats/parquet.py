"""Parquet."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading import limits
from mlabel_core.reading.cells import distinct_names
from mlabel_core.reading.formats.sheet import Origin, Sheet


def read_parquet(origin: Origin, content: bytes) -> Sheet:
    """Numbers keep their type, and are read a column at a time to spare memory."""
    try:
        layout = parquet.read_metadata(pa.BufferReader(content))
        schema = layout.schema.to_arrow_schema()
        limits.check_table(layout.num_rows, layout.num_columns, origin.name)
        limits.check_unpacked(
            sum(layout.row_group(n).total_byte_size for n in range(layout.num_row_groups)), origin.name
        )
        if not layout.num_rows:
            raise NoVotes(f"{origin.name} has no rows. Export it again.")
        texts = [
            field.name for field in schema if pa.types.is_string(field.type) or pa.types.is_large_string(field.type)
        ]
        reader = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts).reader
        columns, headings = distinct_names(re.sub(r"^__index_level_\d+__$", "", field.name) for field in schema)
        cells = [_from_arrow(reader.read_column(position)) for position in range(len(schema))]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{origin.name} is a damaged or cut short Parquet file. Export it again.") from error
    frame = pd.DataFrame(dict(zip(columns, cells, strict=True)), copy=False)
    return Sheet(origin, frame.set_axis(frame.index + 1), headings)


def _from_arrow(column: pa.ChunkedArray) -> "pd.Series[Any]":
    column.validate(full=True)
    if pa.types.is_nested(column.type):
        return pd.Series(column.to_pylist(), dtype=object)
    # As floats, whole numbers with gaps would lose the last digits of a long id.
    whole = {column.type: pd.ArrowDtype(column.type)} if pa.types.is_integer(column.type) and column.null_count else {}
    cells: pd.Series[Any] = column.to_pandas(types_mapper=whole.get)
    return cells
