"""Shared by the made-up exports."""

import pandas as pd

from mlabel_core.reading.formats.sheet import Origin
from mlabel_core.reading.mapping import TableMapping
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.reader import read_files
from mlabel_core.reading.table import Table
from mlabel_core.reading.tools.export import Export
from tests.reading.files import file, votes

TEXT = "The parcel never came"


def csv(rows, name="export.csv", **options):
    return file(pd.DataFrame(rows).to_csv(index=False, **options).encode(), name)


def mapped(frame, role, layout, columns):
    """A table of marks or comparisons, or one beside them, with these roles for its columns."""
    name = f"{role}.csv"
    return Table(Export(Origin(name, owner=role), frame), TableMapping(name, role, layout, columns))


def by_question(*uploads, **options):
    """Each question's votes."""
    return {name: votes(data) for name, data in read_files(uploads, ReadOptions(**options)).questions.items()}
