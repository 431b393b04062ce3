import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlabel_core import InputError, MultipleLabelClassifier

X, TRUTH = load_wine(return_X_y=True)
NAMES = np.array(["barolo", "grignolino", "barbera"])
DISTRACTORS = (TRUTH + np.random.default_rng(0).integers(1, 3, len(TRUTH))) % 3
CANDIDATES = [{NAMES[true], NAMES[other]} for true, other in zip(TRUTH, DISTRACTORS, strict=True)]


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks([MultipleLabelClassifier()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_plain_labels_give_logistic_regression():
    expected = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-9)).fit(X, TRUTH).predict_proba(X)
    np.testing.assert_allclose(MultipleLabelClassifier(C=1).fit(X, TRUTH).predict_proba(X), expected, atol=1e-3)


def test_candidate_sets_recover_the_truth():
    model = MultipleLabelClassifier().fit(X, CANDIDATES)
    assert list(model.classes_) == sorted(NAMES)
    assert (model.transduction_ == NAMES[TRUTH]).mean() > 0.97
    assert model.score(X, NAMES[TRUTH]) > 0.97


def test_priors_and_repeated_candidates_are_the_same_thing():
    votes = [[NAMES[true], NAMES[true], NAMES[other]] for true, other in zip(TRUTH, DISTRACTORS, strict=True)]
    priors = pd.DataFrame((2 * np.eye(3)[TRUTH] + np.eye(3)[DISTRACTORS]) / 3, columns=NAMES)
    fits = [MultipleLabelClassifier(C=1).fit(X, y).posteriors_ for y in (votes, priors)]
    np.testing.assert_allclose(*fits, atol=1e-9)


def test_a_grid_search_over_a_pipeline_needs_only_candidates():
    pipeline = make_pipeline(StandardScaler(), MultipleLabelClassifier())
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, {"multiplelabelclassifier__C": [1e-6, 1.0]}, cv=folds).fit(X, CANDIDATES)
    assert search.best_params_ == {"multiplelabelclassifier__C": 1.0}
    assert (search.predict(X) == NAMES[TRUTH]).mean() > 0.95


@pytest.mark.parametrize("y", [CANDIDATES, pd.DataFrame((np.eye(3)[TRUTH] + np.eye(3)[DISTRACTORS]) / 2)])
def test_a_grid_search_with_default_folds(y):
    assert GridSearchCV(MultipleLabelClassifier(), {"C": [1.0]}, error_score="raise").fit(X, y).best_score_ > 0.85


def test_a_negative_prior_is_refused():
    with pytest.raises(InputError, match="negative"):
        MultipleLabelClassifier().fit(X[:2], pd.DataFrame([[1, -1], [0, 1]]))


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA])
@pytest.mark.parametrize("arrange", [list, pd.DataFrame, lambda rows: [row[1] for row in rows]])
def test_a_missing_vote_is_no_class(gap, arrange):
    rows = [[name, gap if row % 10 == 0 else name] for row, name in enumerate(NAMES[TRUTH].tolist())]
    assert list(MultipleLabelClassifier(C=1).fit(X, arrange(rows)).classes_) == sorted(NAMES)


def test_assessors_codes_that_pass_for_counts_get_a_warning(recwarn):
    random = np.random.default_rng(0)
    counts = random.multinomial(random.integers(1, 9, len(TRUTH)), 0.1 + 0.7 * np.eye(3)[TRUTH])
    MultipleLabelClassifier(C=1).fit(X, pd.DataFrame(counts))
    assert not recwarn
    codes = pd.DataFrame({who: np.where(random.random(len(TRUTH)) < 0.7, TRUTH, DISTRACTORS) for who in "abc"})
    with pytest.warns(UserWarning, match="agree as assessors do"):
        MultipleLabelClassifier(C=1).fit(X, codes)


def opinions():
    x = np.random.default_rng(0).normal(size=(400, 1))
    return x, pd.DataFrame({"no": 1 / (1 + np.exp(x[:, 0])), "yes": 1 / (1 + np.exp(-x[:, 0]))})


def test_soft_is_logistic_regression_on_weighted_rows_and_scores_by_cross_entropy():
    x, shares = opinions()
    model = MultipleLabelClassifier(method="soft", C=1).fit(x, shares)
    rows = LogisticRegression(tol=1e-8).fit(x.repeat(2, axis=0), np.tile([0, 1], 400), shares.to_numpy().ravel())
    np.testing.assert_allclose(model.predict_proba(x), rows.predict_proba(x), atol=1e-4)
    assert model.score(x, shares) == pytest.approx((shares * np.log(rows.predict_proba(x))).sum(axis=1).mean())
    np.testing.assert_allclose(
        MultipleLabelClassifier(method="soft").fit(x, shares).predict_proba(x), shares, atol=0.01
    )


@pytest.mark.parametrize("method", ["naive", "em"])
def test_a_method_that_sees_only_candidates_refuses_shares_that_are_all_above_zero(method):
    with pytest.raises(InputError, match='Choose "soft"'):
        MultipleLabelClassifier(method=method).fit(*opinions())
