import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlabel_core import InputError, MultipleLabelRegressor
from mlabel_core.inference.regressor import GaussianRegression, read_candidates

N = 300
DISTRACTORS = {
    "like the true numbers": lambda rng, true: rng.choice(true, (N, 2)),
    "spread evenly": lambda rng, true: rng.uniform(-10, 10, (N, 2)),
    "heaped to one side": lambda rng, true: rng.normal(5, 3, (N, 2)),
    "heaped in the middle": lambda rng, true: rng.normal(0, 1, (N, 2)),
    "always too high": lambda rng, true: true[:, None] + rng.uniform(1, 6, (N, 2)),
}


def problem(kind="spread evenly", seed=0):
    """Training features and candidates, the true one first; then new items with their true numbers."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N + 1000, 3))
    true = X @ [1.5, -1, 0.5] + rng.normal(0, 0.5, len(X))
    return X[:N], np.column_stack([true[:N], DISTRACTORS[kind](rng, true[:N])]), X[N:], true[N:]


def error(model, X, true):
    return np.sqrt(np.mean((model.predict(X) - true) ** 2))


@parametrize_with_checks([MultipleLabelRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize("kind", DISTRACTORS)
def test_two_distractors_cost_under_a_tenth_where_the_naive_average_fails(kind, seed):
    X, candidates, *new = problem(kind, seed)
    model = MultipleLabelRegressor().fit(X, np.random.default_rng(seed).permuted(candidates, axis=1).tolist())
    supervised, naive = (error(LinearRegression().fit(X, y), *new) for y in (candidates[:, 0], candidates.mean(axis=1)))
    assert error(model, *new) < 1.1 * supervised < naive / 1.5
    assert model.noise_ == pytest.approx(0.5, abs=0.08)
    assert model.converged_


def test_the_posterior_is_the_prior_times_a_gaussian_and_the_line_fits_it():
    X, candidates, *_ = problem()
    priors = np.random.default_rng(0).uniform(0.5, 3, candidates.shape)
    model = MultipleLabelRegressor(tol=1e-7).fit(X, candidates, priors=priors)
    product = priors * norm.pdf(candidates, model.predict(X)[:, None], model.noise_)
    np.testing.assert_allclose(model.posteriors_, product / product.sum(axis=1, keepdims=True), atol=1e-9)
    weighted = LinearRegression().fit(X.repeat(3, axis=0), candidates.ravel(), model.posteriors_.ravel())
    np.testing.assert_allclose(model.regressor_.coef_, weighted.coef_, atol=1e-5)


def test_the_objective_is_the_log_likelihood_and_never_falls():
    X, values, *_ = problem()
    candidates = read_candidates(values)
    part = GaussianRegression(X, candidates, LinearRegression())
    _, *iterations = part.iterations(candidates.prior, max_iter=50, tol=1e-4)
    assert (np.diff([each.objective for each in iterations]) > 0).all()
    densities = norm.pdf(values, iterations[-1].predict(X)[:, None], part.noise)
    assert iterations[-1].objective == pytest.approx(np.log(densities.mean(axis=1)).sum())


def test_every_form_of_candidates_gives_the_same_fit():
    X, table, *_ = problem()
    table[::3, 2] = np.nan
    table[5] = np.nan
    lists = [row[~np.isnan(row)].tolist() for row in table]
    forms = [
        table,
        pd.DataFrame(table),
        lists,
        pd.Series(lists),
        [*map(set, lists)],
        [dict.fromkeys(y, 2) for y in lists],
    ]
    first, *others = (MultipleLabelRegressor().fit(X, y) for y in forms)
    for other in others:
        np.testing.assert_allclose(other.transduction_, first.transduction_)
    assert first.transduction_[5] == first.predict(X)[5]
    assert np.mean(first.transduction_ == table[:, 0]) > 0.85
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(first)).predict(X), first.predict(X))


@pytest.mark.parametrize("favoured", [0, 1])
def test_priors_choose_between_two_equally_good_lines(favoured):
    x = np.linspace(-1, 1, 40)[:, None]
    y = [{2 * at + 5: 3 - 2 * favoured, -at - 5: 1 + 2 * favoured} for at in x[:, 0]]
    assert MultipleLabelRegressor().fit(x, y).predict([[1]]) == pytest.approx([7, -6][favoured])


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_changes_nothing(unit):
    X, candidates, *_ = problem()
    usual, scaled = (MultipleLabelRegressor().fit(X, candidates * each).posteriors_ for each in (1, unit))
    np.testing.assert_allclose(scaled, usual, atol=1e-3)


def test_a_regressor_that_memorises_still_beats_the_naive_average():
    X, candidates, *new = problem("like the true numbers")
    tree = DecisionTreeRegressor(min_samples_leaf=3, random_state=0)
    ours = error(MultipleLabelRegressor(tree).fit(X, candidates), *new)
    assert ours < 0.85 * error(tree.fit(X, candidates.mean(axis=1)), *new)


def test_a_pipeline_gets_the_users_own_table_and_a_search_needs_only_candidates():
    X, candidates, *_ = problem()
    table = pd.DataFrame(X, columns=list("abc")).assign(shop=np.array(["north", "south"])[np.arange(N) % 2])
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["shop"]), remainder="passthrough"), Ridge())
    grid = {"regressor__ridge__alpha": [1e4, 1.0]}
    search = GridSearchCV(MultipleLabelRegressor(pipeline, max_iter=5), grid, cv=2).fit(table, candidates.tolist())
    assert search.best_params_ == {"regressor__ridge__alpha": 1.0}


@pytest.mark.parametrize(
    ("y", "priors", "words"),
    [
        ([[1, 2], [3, "four"]], None, "Item 1 of y"),
        ([[1, 2], [3, np.inf]], None, "infinite number on item 1"),
        ([[], []], None, "No item has a candidate"),
        ([[1, 2], [3, 4]], [[1, 1], [1]], "no prior on item 1"),
        ([[1, 2], [3]], [[1, 1], [1, 1]], "no candidate on item 1"),
        ([[1, 2], [3, 4]], [[1, -1], [1, 1]], "negative or infinite on item 0"),
        ([[1, 2], [3, 4]], [[0, 0], [1, 1]], "Every prior is 0 on item 0"),
        ([[1, 2], [3, 4]], [[1, 1]], "2 items and priors 1"),
        ([{1, 2}, {3, 4}], [[1, 2], [2, 1]], "as a list"),
    ],
)
def test_bad_candidates_are_refused_by_item(y, priors, words):
    with pytest.raises(InputError, match=words):
        MultipleLabelRegressor().fit([[0], [1]], y, priors=priors)


@pytest.mark.parametrize("bad", [{"regressor": LogisticRegression()}, {"regressor": "ridge"}, {"cv": 1}, {"tol": -1}])
def test_bad_parameters_are_refused(bad):
    with pytest.raises(InputError):
        MultipleLabelRegressor(**bad).fit([[0], [1]], [[1, 2], [3, 4]])
