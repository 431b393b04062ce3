from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from statsmodels.stats.inter_rater import fleiss_kappa

from mlabel_core.inference.fitting import fit, opening_method, run
from mlabel_core.inference.scoring import accuracy
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.reader import read_files
from mlabel_core.support.paths import APP_ROOT, SAMPLE_DATA
from mlabel_core.teaching.samples import DEFAULT_SAMPLE, SAMPLES, sample_uploads
from scripts import build_samples
from tests.reading.files import read_uploads


def read(slug):
    return read_uploads(sample_uploads(slug), SAMPLES[slug].options)


def gain_over_majority(result):
    majority = fit(result.data, "majority")
    return accuracy(result.probabilities, result.data).value - accuracy(majority.probabilities, result.data).value


@pytest.mark.parametrize("slug", build_samples.RECIPES)
def test_shipped_files_are_what_the_script_builds(slug):
    shipped = {path.name: path.read_text("utf-8") for path in (SAMPLE_DATA / slug).iterdir()}
    assert shipped == build_samples.files(slug)


@pytest.mark.parametrize(
    ("slug", "items", "votes", "assessors", "classes", "features"),
    [
        ("birds", 240, 960, 6, 3, 2),
        ("pets", 12, 35, 3, 2, 2),
        ("wine", 178, 534, 6, 3, 13),
        ("digits", 1797, 5391, 12, 10, 64),
        ("tickets", 120, 360, 5, 3, 1),
        ("diagnoses", 30, 180, None, 5, 0),
        ("street", 200, 600, 5, 4, 2),
        ("camps", 150, 1438, 24, 3, 0),
        ("dices350", 350, 350 * 123, None, 3, 0),
    ],
)
def test_sample_reads_whole(slug, items, votes, assessors, classes, features):
    data = read(slug)
    assert (len(data.items), data.votes.weight.sum(), len(data.classes)) == (items, votes, classes)
    assert (None if data.assessors is None else len(data.assessors)) == assessors
    assert data.features.shape[1] == features
    assert (data.gold >= 0).all() == (slug not in ("diagnoses", "camps", "dices350"))


def test_the_coding_sheet_has_five_questions_on_the_same_headlines():
    questions = read_files(sample_uploads("headlines")).questions
    classes = {name: len(data.classes) for name, data in questions.items()}
    assert classes == {"topic": 4, "tone": 3, "scope": 2, "sourced": 2, "importance": 5}
    assert {(len(data.items), len(data.votes), *data.features) for data in questions.values()} == {(90, 270, "text")}


@pytest.mark.parametrize("slug", SAMPLES)
def test_no_sample_raises_a_doubt(slug):
    assert read_files(sample_uploads(slug), SAMPLES[slug].options).doubts == ()


def test_dices_counts_are_those_of_the_published_votes(shared):
    votes = pd.read_csv(shared / "data/opinions/dices350/votes.csv")
    np.testing.assert_array_equal(read("dices350").counts, pd.crosstab(votes["item"], votes["label"]))


def test_the_manual_lists_every_sample():
    manual = (APP_ROOT / "docs" / "samples.md").read_text("utf-8")
    assert [slug for slug in SAMPLES if f"| `{slug}` |" not in manual] == []


@pytest.mark.parametrize("slug", ["wine", "digits"])
def test_real_items_are_those_of_scikit_learn(slug):
    data, source = read(slug), getattr(datasets, f"load_{slug}")()
    np.testing.assert_allclose(data.features.to_numpy(), source.data)
    np.testing.assert_array_equal(data.gold, source.target)


@pytest.mark.parametrize("slug", ["birds", "wine", "digits", "tickets", "street"])
def test_features_help_and_em_prior_beats_the_majority(slug):
    data = read(slug)
    assert opening_method(data) == "em-prior"
    assert gain_over_majority(fit(data, "em-prior")) > 0.03


def test_diagnoses_give_the_kappa_that_fleiss_published():
    assert fleiss_kappa(read("diagnoses").counts) == pytest.approx(0.430, abs=5e-4)


def test_pets_have_one_tie_and_one_wrong_majority_and_em_prior_settles_both():
    data = read("pets")
    majority, result = fit(data, "majority"), fit(data, "em-prior")
    assert list(data.items[majority.is_tied]) == ["pet-09"]
    assert list(data.items[result.overturned]) == ["pet-05"]
    np.testing.assert_array_equal(result.label_positions, data.gold)


def test_most_street_votes_stand_for_two_leaves():
    data = read("street")
    assert {data.choice_name(choice) for choice in data.votes.choice if choice >= len(data.classes)} == {
        "animal/cat | animal/dog",
        "vehicle/bicycle | vehicle/car",
    }
    assert len(data.single_votes) < len(data.votes) / 2


@pytest.fixture(scope="module")
def result():
    return run(read(DEFAULT_SAMPLE), Settings(method="em-prior"))


class TestFirstImpression:
    def test_posteriors_move_visibly_for_five_iterations(self, result):
        assert min(result.changes[:5]) > 0.05
        assert result.converged

    def test_the_boundary_moves_visibly_five_times(self, result):
        features = result.data.features
        axes = [np.linspace(features[name].min(), features[name].max(), 50) for name in features]
        grid = pd.MultiIndex.from_product(axes, names=features.columns).to_frame(index=False)
        regions = [iteration.predict(grid).argmax(axis=1) for iteration in result.history[1:7]]
        repainted = [np.mean(before != after) for before, after in pairwise(regions)]
        assert len(repainted) == 5
        assert min(repainted) > 0.015

    def test_many_labels_are_overturned_and_accuracy_rises(self, result):
        assert result.overturned.sum() >= 25
        assert gain_over_majority(result) > 0.15

    def test_the_assessors_are_as_described(self, result):
        data = result.data
        votes = pd.DataFrame(
            {
                "assessor": data.assessors[data.votes.assessor],
                "said": data.classes[data.votes.choice],
                "gold": data.classes[data.gold[data.votes.item]],
            }
        )
        skill = (votes["said"] == votes["gold"]).groupby(votes["assessor"]).mean()
        assert skill["sim-expert"] > 0.85
        assert skill["sim-guesser"] == pytest.approx(1 / 3, abs=0.1)
        assert (votes.query("assessor == 'sim-biased' and gold == 'robin'")["said"] == "finch").mean() > 0.7
