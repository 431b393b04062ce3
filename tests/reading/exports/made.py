"""Shared by the made-up exports."""

import pandas as pd

from mlabel_core.reading import read_files
from mlabel_core.reading.options import ReadOptions
from tests.reading.files import file, votes

TEXT = "The parcel never came"


def csv(rows, name="export.csv", **options):
    return file(pd.DataFrame(rows).to_csv(index=False, **options).encode(), name)


def by_question(*uploads, **options):
    """Each question's votes."""
    return {name: votes(data) for name, data in read_files(uploads, ReadOptions(**options)).questions.items()}
