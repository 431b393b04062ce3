"""Tables that are already in memory."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.reading.files import file, read, read_sources, votes

VOTES = pd.DataFrame({"item": list("ppqqrr"), "assessor": ["ann", "bob"] * 3, "label": list("xxyyxy")})
VECTORS = np.random.default_rng(0).normal(size=(3, 20))


def test_another_librarys_table():
    assert votes(read_sources(pa.table(VOTES))) == votes(read_sources(VOTES))


def test_one_name_is_not_a_collection_of_letters():
    assert list(read_sources(VOTES).without("ann").assessors) == ["bob"]


@pytest.mark.parametrize("name", ["embedding", "clip"])
def test_a_column_of_vectors_is_numbers(name):
    items = pd.DataFrame({"item": list("pqr"), name: list(VECTORS)})
    beside = VOTES.merge(items)
    for data in (read_sources(VOTES, items=items), read_sources(beside), read(file(beside.to_parquet()))):
        np.testing.assert_allclose(data.features.to_numpy(float), VECTORS, rtol=1e-6)
