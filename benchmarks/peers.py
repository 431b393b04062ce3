"""Other tools' answers to our questions, each as a table of items × classes. Needs the `benchmark` extra."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict


def as_crowd_kit(votes: pd.DataFrame) -> pd.DataFrame:
    return votes.rename(columns={"item": "task", "assessor": "worker"})


def crowd_kit(name: str, votes: pd.DataFrame, **options: Any) -> pd.DataFrame:
    import crowdkit.aggregation

    with warnings.catch_warnings(action="ignore"):
        probabilities: pd.DataFrame = getattr(crowdkit.aggregation, name)(**options).fit_predict_proba(
            as_crowd_kit(votes)
        )
    return probabilities.fillna(0).astype(float)


def evalica_alpha(votes: pd.DataFrame) -> float:
    """Alpha alone, from the smallest table that evalica can take: a row for each of an item's votes."""
    import evalica

    item, label = (pd.factorize(votes[column])[0] for column in ("item", "label"))
    place = pd.Series(item).groupby(item).cumcount().to_numpy()
    table = np.full((place.max() + 1, item.max() + 1), np.nan)
    table[place, item] = label
    return float(evalica.alpha(pd.DataFrame(table)).alpha)


def crowdlab(votes: pd.DataFrame, items: "pd.Index[Any]", rows: Any) -> pd.DataFrame:
    """cleanlab's labels, as certainties, over a 5-fold logistic regression on `rows`, which follow `items`."""
    from cleanlab.multiannotator import get_label_quality_multiannotator, get_majority_vote_label

    codes, classes = pd.factorize(votes["label"], sort=True)
    wide = votes.assign(label=codes).pivot(index="item", columns="assessor", values="label").reindex(items)
    wide = wide.reset_index(drop=True)
    with warnings.catch_warnings(action="ignore"):
        predicted = cross_val_predict(LogisticRegression(), rows, get_majority_vote_label(wide), method="predict_proba")
        quality = get_label_quality_multiannotator(
            wide, predicted, return_detailed_quality=False, return_annotator_stats=False, verbose=False
        )
    labels = quality["label_quality"]["consensus_label"].to_numpy(int)
    return pd.DataFrame(np.eye(len(classes))[labels], index=items, columns=classes)


def refitting_loop(votes: pd.DataFrame, items: pd.DataFrame, *, tol: float) -> pd.DataFrame:
    """EM+Prior as one would first write it: scikit-learn's default model, refitted from cold on a row per candidate."""
    features = items.set_index("item")
    counts = votes.groupby(["item", "label"]).size().unstack(fill_value=0).reindex(features.index)
    rows = ((features - features.mean()) / features.std(ddof=0)).to_numpy()
    posterior = prior = counts.div(counts.sum(axis=1), axis=0).to_numpy()
    item, candidate = np.nonzero(prior)
    repeated = rows[item]
    for _ in range(100):
        model = LogisticRegression().fit(repeated, candidate, sample_weight=posterior[item, candidate])
        product = prior * model.predict_proba(rows)
        previous, posterior = posterior, product / product.sum(axis=1, keepdims=True)
        if np.abs(posterior - previous).max() <= tol:
            break
    return pd.DataFrame(posterior, index=counts.index, columns=counts.columns)
