from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mlabel_core as ml
from mlabel_core.inference.leaks import leaking_columns
from tests.inference.crowds import crowd

SORTED = np.arange(150) // 50


def with_feature(data, values, name="extra"):
    return replace(data, features=data.features.assign(**{name: values}))


def codes(result):
    return {note.code for note in result.notes}


@pytest.mark.parametrize("method", ["auto", "em-prior"])
@pytest.mark.parametrize(
    ("values", "code"),
    [
        (np.arange(150.0), "row-number-feature"),
        (10.0 - SORTED, "gold-copy-feature"),
        (pd.Categorical(np.array([*"xyz"])[SORTED]), "gold-copy-feature"),
    ],
)
def test_a_leak_is_left_out_unless_it_is_named(method, values, code):
    data = crowd(items=150, gold=SORTED)
    leaky = with_feature(data, values)
    clean, unnamed, named = (ml.fit(each, method) for each in (data, leaky, replace(leaky, named_features={"extra"})))
    np.testing.assert_array_equal(unnamed.probabilities, clean.probabilities)
    np.testing.assert_array_equal(unnamed.predict(leaky.features), clean.predict(data.features))
    assert np.abs(named.probabilities - clean.probabilities).max() > 0.1
    assert code in codes(unnamed) & codes(named)


def test_a_row_number_is_harmless_unless_the_file_is_sorted_by_class_and_so_is_another_category():
    data = crowd(items=150)
    assert not codes(ml.fit(with_feature(data, np.arange(150.0))))
    assert not codes(ml.fit(with_feature(data, 1.0 * data.counts.argmin(axis=1))))


def test_a_shuffled_table_gives_up_its_old_index_and_its_class_names_and_keeps_its_measurements():
    random = np.random.default_rng(0)
    sizes = np.sort(random.choice(5000, 150, replace=False))
    columns = {"old": 3 * np.arange(150), "Unnamed: 0": sizes, "grams": sizes, "species": np.array([*"xyz"])[SORTED]}
    table = pd.DataFrame(columns).sample(frac=1, random_state=0)
    assert list(leaking_columns(table, SORTED[table.index])) == ["old", "Unnamed: 0", "species"]
