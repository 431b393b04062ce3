"""From the description of a world to its votes, items and gold."""

import string
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.support.arrays import Ints
from mlabel_core.teaching.experiments.clouds import scatter_items
from mlabel_core.teaching.experiments.crowd import Assessor, Tables, numbered, simulate_crowd, varied_crowd
from mlabel_core.teaching.experiments.distractors import noisy_favourite, random_distractors
from mlabel_core.teaching.experiments.world import World

EXPERT_SKILL = 0.97


def simulate(world: World) -> Tables:
    # Separate streams, so that changing the crowd leaves the items where they are.
    for_items, for_crowd, for_distractors = np.random.default_rng(world.seed).spawn(3)
    truth, points = scatter_items(world, for_items)
    features = pd.DataFrame(points, columns=numbered("x", world.features), copy=False)

    crowd = varied_crowd(world.assessors, world.skill, for_crowd, spread=0.1)
    if world.expert:
        crowd[0] = Assessor("sim-expert", EXPERT_SKILL)
    letters = string.ascii_uppercase
    classes = list(letters[: world.classes]) if world.classes <= len(letters) else numbered("class-", world.classes)
    tables = simulate_crowd(
        truth, features, classes, crowd, for_crowd, votes_per_item=world.votes_per_item, unvoted=world.unvoted
    )
    if not world.distractors:
        return tables
    return replace(tables, votes=_with_distractors(tables.votes, truth, world, for_distractors))


def _with_distractors(votes: pd.DataFrame, truth: Ints, world: World, rng: np.random.Generator) -> pd.DataFrame:
    """Adds a vote for each distractor, cast under the name "distractor-1" and so on."""
    item, assessor, label = (votes[column].cat.codes.to_numpy().astype(np.int64) for column in votes)
    voted, first_vote = np.unique(item, return_index=True)
    wrong = random_distractors(truth[voted], world.classes, world.distractors, rng)
    label[first_vote] = noisy_favourite(label[first_vote], wrong, 1 - world.misled, rng)

    codes = {
        "item": np.concatenate([item, np.repeat(voted, world.distractors)]),
        "assessor": np.concatenate([assessor, world.assessors + np.tile(np.arange(world.distractors), len(voted))]),
        "label": np.concatenate([label, wrong.ravel()]),
    }
    names = {column: votes[column].cat.categories for column in codes}
    names["assessor"] = names["assessor"].append(pd.Index(numbered("distractor-", world.distractors)))
    by_item = np.argsort(codes["item"], kind="stable")
    return pd.DataFrame({column: pd.Categorical.from_codes(codes[column][by_item], names[column]) for column in codes})
