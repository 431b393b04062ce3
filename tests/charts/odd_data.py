"""Simulated uploads that are unusual but must still play."""

import numpy as np
import pandas as pd

from mlabel_core.reading.options import Upload
from tests.reading.files import read_uploads

HOSTILE = "<b>![x](http://example.invalid/x.png) & co"


def uploads(*, items=60, classes=3, assessors=3, features=2, unvoted=0, gold=True, kind="numbers", name="c"):
    rng = np.random.default_rng(0)
    ids, truth = np.array([f"{name}-item {n}" for n in range(items)]), np.arange(items) % classes
    names = np.array([f"{name[:3]}{n}{name[3:]}" for n in range(classes)])  # A legend drops a long shared beginning.
    voted = np.repeat(np.arange(unvoted, items), assessors)
    said = np.where(rng.random(len(voted)) < 0.6, truth[voted], rng.integers(classes, size=len(voted)))
    voters = [f"{name}-assessor {n}" for n in range(assessors)] * (items - unvoted)
    tables = {"votes": pd.DataFrame({"item": ids[voted], "assessor": voters, "label": names[said]})}

    points = 2 * rng.normal(size=(classes, features))[truth] + rng.normal(size=(items, features))
    table = pd.DataFrame(points.round(3), columns=[f"{name}-x{n}" for n in range(features)])
    if kind == "noise":
        table = table.sample(frac=1, random_state=0).reset_index(drop=True)
    elif kind == "gaps":
        table = table.mask(rng.random(table.shape) < 0.2)
    elif kind == "constant":
        table[:] = 7.5
    elif kind == "categories":
        table = pd.DataFrame({"colour": np.array(["red", "green", "blue"])[truth % 3]})
    elif kind == "text":
        table = pd.DataFrame(
            {"text": [f"this one is about topic{t} and word{n % 7} number {n}" for n, t in enumerate(truth)]}
        )
    if features:
        tables["items"] = pd.concat([pd.Series(ids, name="item"), table], axis=1)
    if gold:
        tables["gold"] = pd.DataFrame({"item": ids, "label": names[truth]})
    return [Upload(f"{role}.csv", table.to_csv(index=False).encode(), role) for role, table in tables.items()]


CASES = {
    "one class": uploads(classes=1),
    "one assessor": uploads(assessors=1),
    "one item": uploads(items=1, classes=2),
    "no features": uploads(features=0),
    "no features or gold": uploads(features=0, gold=False),
    "one feature": uploads(features=1),
    "many features": uploads(features=6),
    "useless features": uploads(items=200, kind="noise"),
    "constant features": uploads(kind="constant"),
    "gaps": uploads(kind="gaps"),
    "categories": uploads(kind="categories"),
    "text": uploads(kind="text"),
    "fifty classes": uploads(items=300, classes=50),
    "fifty classes, no features": uploads(items=300, classes=50, features=0),
    "unvoted items": uploads(unvoted=40),
    "ties": uploads(assessors=2, classes=2, features=0),
    "counts only": [Upload("counts.csv", b"item,cat,dog,fox\na,3,1,0\nb,0,2,2\nc,0,0,4\nd,1,3,0\n")],
    "candidates": [Upload("sets.csv", b"item,candidates\na,cat|dog\nb,dog\nc,cat|fox\nd,fox\n")],
    "markup in names": uploads(name=HOSTILE),
}


def dataset(case):
    return read_uploads(CASES[case])
