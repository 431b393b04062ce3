"""Small simulated crowds, built without the product's own simulator or reader."""

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Votes


def crowd(seed=0, *, items=120, classes=3, skills=(0.7,) * 4, features=2, signal=1.5, gaps=0.0, copies=0.0, gold=None):
    """With `copies`, the second assessor repeats the first that share of the time."""
    rng = np.random.default_rng(seed)
    gold = rng.integers(classes, size=items) if gold is None else gold
    shape = items, len(skills)
    said = np.where(
        rng.random(shape) < skills, gold[:, None], (gold[:, None] + rng.integers(1, classes, shape)) % classes
    )
    if copies:
        said[:, 1] = np.where(rng.random(items) < copies, said[:, 0], said[:, 1])
    voted = rng.random(shape) >= gaps
    voted[0] = True
    item, assessor = np.nonzero(voted)
    ids = pd.Index([f"i{number}" for number in range(items)], name="item")
    angles = 2 * np.pi * np.arange(classes)[:, None] / classes + np.arange(features) * np.pi / 2
    table = pd.DataFrame(signal * np.cos(angles)[gold] + rng.normal(size=(items, features)), index=ids)
    return Dataset(
        items=ids,
        classes=pd.Index([f"c{number}" for number in range(classes)]),
        assessors=pd.Index([f"a{number}" for number in range(len(skills))]),
        votes=Votes(item, assessor, said[voted], np.ones(len(item))),
        features=table,
        content=table,
        gold=gold,
    )


def shuffled(data, seed=1):
    """The same votes with items, rows and assessors in another order, and the assessors renamed."""
    rng = np.random.default_rng(seed)
    items, rows, people = (rng.permutation(n) for n in (len(data.items), len(data.votes), len(data.assessors)))
    votes = data.votes
    return Dataset(
        items=data.items[items],
        classes=data.classes,
        assessors=pd.Index([f"other {number}" for number in range(len(people))]),
        votes=Votes(
            np.argsort(items)[votes.item[rows]], people[votes.assessor[rows]], votes.choice[rows], votes.weight
        ),
        features=data.features.iloc[items],
        content=data.content.iloc[items],
        gold=data.gold[items],
    )


def marketplace(seed):
    """A crowd of random overlap, imbalance and workload, in which some guess and some always give one answer."""
    rng = np.random.default_rng(seed)
    items, classes, people = rng.choice([150, 400, 1000]), rng.choice([2, 2, 3, 5]), rng.choice([4, 10, 30, 300])
    prevalence = rng.dirichlet(np.full(classes, rng.choice([1.0, 10.0])))
    gold = rng.choice(classes, items, p=prevalence)
    each, more = [(1, 0.0), (1, 0.02), (1, 0.15), (1, 0.5), (2, 0.0), (3, 0.0)][rng.integers(6)]
    workload = rng.lognormal(0, rng.choice([0.0, 1.0, 2.0]), people)
    turn = (rng.exponential(size=(items, people)) / workload).argsort().argsort()
    item, assessor = np.nonzero(turn < (each + (rng.random(items) < more))[:, None])
    is_careless = rng.random(people) < rng.choice([0.0, 0.15, 0.3])
    competence = np.where(is_careless, 0, rng.uniform(0.5, 0.95, people))
    guesses = np.where(is_careless[:, None], *(rng.dirichlet(np.full(classes, each), people) for each in (0.3, 5.0)))
    guess = (rng.random((len(item), 1)) > guesses[assessor].cumsum(axis=1)[:, :-1]).sum(axis=1)
    said = np.where(rng.random(len(item)) < competence[assessor], gold[item], guess)
    present, assessor = np.unique(assessor, return_inverse=True)
    table = pd.DataFrame(index=pd.RangeIndex(items, name="item"))
    votes = Votes(item, assessor, said, np.ones(len(item)))
    return Dataset(table.index, pd.RangeIndex(classes), pd.Index(present), votes, table, table, gold)
