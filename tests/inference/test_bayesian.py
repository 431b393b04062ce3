"""The Bayesian classifier, against a sampler that shares no code with it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import mlabel_core as ml
from mlabel_core.inference.fitting import dataset_from_counts

GRID = np.stack(np.meshgrid(*[np.linspace(-4, 4, 7)] * 2), axis=-1).reshape(-1, 2)


def problem(n_items, n_classes, distracted=0.0, n_features=2):
    rng = np.random.default_rng(0)
    truth = np.arange(n_items) % n_classes
    points = rng.normal(size=(n_items, n_features))
    points[:, :2] += 2 * np.column_stack([wave(2 * np.pi * truth / n_classes) for wave in (np.cos, np.sin)])
    others = (truth + rng.integers(1, n_classes, n_items)) % n_classes
    counts = np.eye(n_classes)[truth] + np.eye(n_classes)[others] * (rng.random((n_items, 1)) < distracted)
    return counts, (points - points.mean(axis=0)) / points.std(axis=0)


def sampled(counts, points, C, new_points):
    """Metropolis with differential-evolution proposals, on the likelihood Π Σ_y π p(y|x)."""
    rng, chains = np.random.default_rng(1), 300
    rows, new_rows = (np.column_stack([np.ones(len(each)), each]) for each in (points, new_points))
    variance = C / 2 if counts.shape[1] == 2 else C

    def log_posterior(weights):
        likelihood = (softmax(rows @ weights, axis=2) * counts).sum(axis=2)
        prior = (weights[:, 1:] ** 2).sum(axis=(1, 2)) / variance + (weights[:, 0] ** 2).sum(axis=1) / 100
        return np.log(likelihood + 1e-300).sum(axis=1) - prior / 2

    weights = rng.normal(0, np.sqrt(variance), (chains, rows.shape[1], counts.shape[1]))
    density, kept = log_posterior(weights), []
    for step in range(500):
        proposal = weights + 1.2 / np.sqrt(weights[0].size) * (rng.permutation(weights) - rng.permutation(weights))
        proposed = log_posterior(proposal)
        accepted = np.log(rng.random(chains)) < proposed - density
        weights[accepted], density[accepted] = proposal[accepted], proposed[accepted]
        if step >= 250 and step % 25 == 0:
            kept.append(softmax(new_rows @ weights, axis=2).mean(axis=0))
    return np.mean(kept, axis=0)


@pytest.mark.parametrize(
    ("n_items", "n_classes", "distracted", "C"), [(12, 2, 0, 1), (12, 2, 0, 30), (15, 3, 0, 1), (24, 3, 0.6, 1)]
)
def test_predictions_match_a_sampler_where_the_point_estimate_does_not(n_items, n_classes, distracted, C):
    counts, points = problem(n_items, n_classes, distracted)
    expected = sampled(counts, points, C, GRID)
    bayesian, point = (
        ml.fit(dataset_from_counts(counts, points), "em-prior", classifier=kind, C=C).predict(pd.DataFrame(GRID))
        for kind in ("bayesian", "maxent")
    )
    assert np.abs(bayesian - expected).max(axis=None) < 0.05
    assert np.abs(point - expected).max(axis=None) > 0.1


def test_with_too_many_weights_for_importance_sampling_laplace_alone_holds():
    counts, points = problem(60, 3, n_features=26)
    result = ml.fit(dataset_from_counts(counts, points), "em-prior", classifier="bayesian", C=0.05)
    assert np.abs(result.history[-1].prediction - sampled(counts, points, 0.05, points)).max() < 0.05


def test_many_items_leave_it_the_point_estimate():
    data = dataset_from_counts(*problem(3000, 3, 0.5))
    bayesian, point = (ml.fit(data, "em-prior", classifier=kind, C=1).probabilities for kind in ("bayesian", "maxent"))
    assert np.abs(bayesian - point).max() < 0.02


@pytest.mark.parametrize("method", ["naive", "em", "em-assessors", "auto"])
def test_every_method_takes_it_and_a_class_without_votes_stays_unlikely(method):
    counts, points = problem(40, 2, 0.3)
    data = dataset_from_counts(np.column_stack([counts, np.zeros(40)]), points)
    predicted = ml.fit(data, method, classifier="bayesian").predict(pd.DataFrame([[1.0, 0], [-1, 0]])).to_numpy()
    assert list(predicted.argmax(axis=1)) == [0, 1]
    assert predicted[:, 2].max() < 0.1


@pytest.mark.parametrize(("n_items", "n_features", "size"), [(20, 1000, "2,002 weights"), (6000, 900, "6,000 items")])
def test_past_its_limit_it_refuses_with_the_limit_and_a_remedy(n_items, n_features, size):
    data = dataset_from_counts(*problem(n_items, 2, n_features=n_features))
    with pytest.raises(ml.InputError, match=f"at most 2,000 weights.*{size}.*maxent"):
        ml.fit(data, "em-prior", classifier="bayesian")


def test_it_labels_real_songs_well(shared):
    folder = shared / "data" / "crowd" / "music_genre"
    data = ml.read(folder / "votes.csv", items=folder / "items.csv", gold=folder / "gold.csv")
    assert np.mean(ml.fit(data, "em-prior", classifier="bayesian").label_positions == data.gold) >= 0.755
