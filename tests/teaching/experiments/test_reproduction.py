import re
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from mlabel_core.reading.options import Upload
from mlabel_core.reading.reader import read_table
from mlabel_core.support.progress import Stopped
from mlabel_core.teaching.experiments import reproduction
from mlabel_core.teaching.experiments.labelled import own_labelled, paper_set
from mlabel_core.teaching.experiments.paper import FOLDS, PAPER_SETS, Protocol, recorded, trials
from mlabel_core.teaching.experiments.reproduction import deal_folds, reproduce, run_fold, training_counts
from scripts import record_paper

ONCE = Protocol(repeats=1)
RANDOM_DISTRACTORS = {"random-1": 1, "random-2": 2, "random-3": 3}
REPRODUCED = ("iris", "wine", "ecoli", "pendigits")


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("iris", "150 items, 3 classes, 4 features"),
        ("wine", "178 items, 3 classes, 13 features"),
        ("ecoli", "327 items, 5 classes, 7 features"),
        ("pendigits", "2,000 items, 10 classes, 16 features"),
        ("glass", "205 items, 5 classes, 9 features"),
        ("glass-leak", "205 items, 5 classes, 10 features"),
    ],
)
def test_each_set_has_the_size_and_the_conditions_of_its_column(name, size):
    table = paper_set(name)
    assert table.describe() == size
    published = {"clean", *list(RANDOM_DISTRACTORS)[: len(PAPER_SETS[name].random)], "naive-bayes"}
    assert {condition for condition, _ in trials(table.n_classes)} == published


def test_published_figures_match_an_independent_transcription(shared):
    rows = re.findall(r"^\| (random \d|naive Bayes): (.+?) \|(.+)\|$", (shared / "PAPER.md").read_text(), re.MULTILINE)
    models = {"naive": "naive", "EM": "em", "perfect prior": "prior-perfect", "noisy prior": "prior-noisy"}
    assert len(rows) == 16
    for condition, model, cells in rows:
        for name, cell in zip(("ecoli", "wine", "pendigits", "iris", "glass"), cells.split("|"), strict=True):
            if cell.strip():
                assert PAPER_SETS[name].published(condition.lower().replace(" ", "-"), models[model]) == float(cell)


@given(st.lists(st.integers(0, 5), min_size=20, max_size=200), st.integers(0, 99))
def test_folds_spread_every_class_evenly(classes, seed):
    truth = np.array(classes)
    folds = deal_folds(truth, np.random.default_rng(seed))
    for members in (folds, *(folds[truth == each] for each in set(classes))):
        assert np.ptp(np.bincount(members, minlength=FOLDS)) <= 1


@pytest.fixture(scope="module")
def table():
    return paper_set("pendigits")


class TestWhatTheModelsAreTold:
    def counts(self, table, condition, model, predicted=None, protocol=ONCE):
        return training_counts(table, predicted, condition, model, protocol, np.random.default_rng(0))

    @pytest.mark.parametrize(("condition", "count"), RANDOM_DISTRACTORS.items())
    def test_all_models_meet_the_same_distractors_and_the_true_class(self, table, condition, count):
        truth = np.eye(10)[table.truth]
        naive, em, perfect, noisy = (
            self.counts(table, condition, model) for model in ("naive", "em", "prior-perfect", "prior-noisy")
        )
        assert (em.sum(axis=1) == 1 + count).all()
        assert (em[truth == 1] == 1).all()
        assert (naive == em).all()
        assert (perfect == em + truth).all()
        assert ((noisy > 0) == (em > 0)).all()
        assert (noisy.sum(axis=1) == 2 + count).all()
        np.testing.assert_allclose((em - truth).mean(axis=0), count / 10, atol=0.035)

    @pytest.mark.parametrize("rate", [0.0, 0.7, 1.0])
    def test_the_noisy_prior_is_right_as_often_as_asked(self, table, rate):
        counts = self.counts(table, "random-3", "prior-noisy", protocol=Protocol(prior_right=rate))
        assert np.mean(counts.argmax(axis=1) == table.truth) == pytest.approx(rate, abs=0.03)

    def test_a_wrong_prediction_becomes_the_distractor(self, table):
        predicted = np.where(np.arange(2000) % 2, table.truth, (table.truth + 1) % 10)
        counts = self.counts(table, "naive-bayes", "em", predicted)
        assert (counts[np.arange(2000), predicted] == 1).all()
        assert (counts.sum(axis=1) == 2).all()


def test_a_fold_agrees_with_an_experiment_written_around_scikit_learn():
    table, fold = paper_set("ecoli"), 3
    is_test = deal_folds(table.truth, np.random.default_rng([0, 0])) == fold
    train = replace(table, features=table.features[~is_test], truth=table.truth[~is_test])
    scaler = StandardScaler().fit(train.features)
    X, X_test = scaler.transform(train.features), scaler.transform(table.features[is_test])

    def wrong(counts, iterations):
        items, classes = np.nonzero(counts)
        model, posterior = LogisticRegression(tol=1e-6, warm_start=True), counts
        for _ in range(iterations):
            model.fit(X[items], classes, (posterior / posterior.sum(axis=1, keepdims=True))[items, classes])
            posterior = counts * model.predict_proba(X)
        return np.sum(model.predict(X_test) != table.truth[is_test])

    errors, naive_bayes_error = run_fold(table, ONCE, 0, fold)
    ours = dict(zip(trials(5), errors, strict=True))
    assert ours["clean", "supervised"] == pytest.approx(wrong(np.eye(5)[train.truth], 1))
    for model, iterations in (("naive", 1), ("em", 60), ("prior-noisy", 60)):
        counts = training_counts(train, None, "random-2", model, ONCE, np.random.default_rng([0, 0, fold, 3]))
        assert ours["random-2", model] == pytest.approx(wrong(counts, iterations))
    naive_bayes = GaussianNB(var_smoothing=1e-2).fit(X, train.truth)
    assert naive_bayes_error == pytest.approx(1 - naive_bayes.score(X, train.truth))


def test_no_fit_sees_a_test_item_or_any_gold(monkeypatch):
    table, seen, run = paper_set("wine"), [], reproduction.run
    monkeypatch.setattr(reproduction, "run", lambda data, *rest, **more: seen.append(data) or run(data, *rest, **more))
    run_fold(table, ONCE, 0, 0)
    training = table.features[deal_folds(table.truth, np.random.default_rng([0, 0])) != 0].to_numpy()
    assert len(seen) == 1 + len(trials(3))
    assert all(np.array_equal(data.features, training) and not data.has_gold for data in seen)


def test_a_stopped_run_keeps_its_whole_repeats():
    iris, wine = paper_set("iris"), paper_set("wine")

    def stop_in_the_second_repeat(stage, done):
        if stage.startswith("iris: repeat 2"):
            raise Stopped

    (outcome,) = reproduce([iris, wine], Protocol(), jobs=1, on_progress=stop_in_the_second_repeat)
    assert outcome.protocol.repeats == 1
    assert all(len(cell.errors) == 1 and cell.sd is None for cell in outcome.cells())
    assert reproduce([iris], Protocol(), jobs=2, on_progress=Mock(side_effect=Stopped)) == []


class TestRecordedFigures:
    def test_they_cover_every_set_with_the_default_protocol(self):
        assert {name: each.protocol for name, each in recorded().items()} == dict.fromkeys(PAPER_SETS, Protocol())
        assert Protocol().repeats == 5

    def test_they_are_what_the_loop_gives_today(self):
        (fresh,) = reproduce([paper_set("wine")], ONCE, jobs=2)
        # Another machine's rounding may tip one item that lies on a boundary.
        first_repeat = [cell.errors[0] for cell in recorded()["wine"].cells()]
        assert [cell.error for cell in fresh.cells()] == pytest.approx(first_repeat, abs=0.6)

    def test_em_and_the_perfect_prior_are_within_two_points_of_the_paper(self):
        above = [
            cell.error - cell.published for name in REPRODUCED for cell in recorded()[name].cells("em", "prior-perfect")
        ]
        assert len(above) == 24
        assert max(above) <= 2

    def test_em_beats_naive_in_all_eight_random_cells(self):
        wins = [
            outcome.cell(condition, "em").error < outcome.cell(condition, "naive").error
            for outcome in map(recorded().get, REPRODUCED)
            for condition in outcome.errors
            if condition in RANDOM_DISTRACTORS
        ]
        assert wins == [True] * 8

    def test_glass_comes_near_the_paper_only_with_its_row_number(self):
        honest, leaky = (recorded()[name].cell("clean", "supervised").error for name in ("glass", "glass-leak"))
        assert honest > 30
        assert leaky == pytest.approx(PAPER_SETS["glass"].supervised_error, abs=3)
        assert "All 8 EM and perfect-prior errors are more than 2 points above" in recorded()["glass"].findings()[1]

    def test_the_manual_holds_them(self):
        manual = record_paper.DOCS.read_text("utf-8")
        assert "| glass-leak |" in manual
        assert record_paper.with_tables(manual, recorded().values()) == manual


def test_a_shuffled_index_and_a_copy_of_the_class_are_no_features_unless_kept():
    iris = load_iris(as_frame=True)
    frame = iris.frame.assign(species=iris.target_names[iris.target]).sample(frac=1, random_state=0)
    table = read_table(Upload("iris.csv", frame.reset_index(names="n").to_csv(index=False).encode()))
    found = own_labelled(table, "iris.csv", "target")
    assert list(found.features) == iris.feature_names
    assert f'The features are "{iris.feature_names[0]}"' in " ".join(found.notes)
    assert "species" in own_labelled(table, "iris.csv", "target", keep=["species"]).features
