"""Predictions for other items, however their features are typed."""

import numpy as np
import pandas as pd
import pytest

import mlabel_core as ml

ITEMS = pd.DataFrame({"item": range(30), "shelf": list("123") * 10, "width": np.linspace(0, 1, 30) ** 2})
VOTES = pd.DataFrame({"item": range(30), "assessor": "ann", "label": list("xyz") * 10})
NEW = pd.DataFrame({"shelf": ["1", "2", "3"], "width": [0.5, 0.1, np.nan]})


@pytest.fixture(scope="module")
def result():
    return ml.fit(ml.read(VOTES, items=ITEMS, columns={"shelf": "category"}), "em-prior", C=1)


@pytest.mark.parametrize(
    "given",
    [NEW, NEW.astype(float), NEW.astype({"shelf": int}), NEW.astype("str"), NEW.to_numpy(float), NEW.values.tolist()],
)
def test_types_do_not_matter(result, given):
    assert result.predict(given).idxmax(axis=1).tolist() == list("xyz")
    np.testing.assert_allclose(result.predict(given), result.predict(NEW))


def test_features_that_cannot_be_used_are_named(result):
    with pytest.raises(ml.InputError, match="2 features"):
        result.predict(np.ones((3, 4)))
    with pytest.raises(ml.InputError, match=r'"width".*"wide"'):
        result.predict(NEW.assign(width="wide"))
    with pytest.warns(UserWarning, match='"shelf"'):
        result.predict(NEW.assign(shelf="top"))


@pytest.mark.parametrize(
    ("method", "setting", "is_noted"),
    [
        ("majority", {"smoothing": 1}, True),
        ("auto", {"sharpness": 2}, True),
        ("dawid-skene", {"C": 1}, True),
        ("em", {"shrinkage": 1}, True),
        ("em-prior", {"smoothing": 1}, False),
        ("majority", {}, False),
    ],
)
def test_a_setting_that_the_method_ignores_gets_a_note(method, setting, is_noted):
    codes = [note.code for note in ml.fit(ml.read(VOTES), method, **setting).notes]
    assert ("unused-setting" in codes) == is_noted
