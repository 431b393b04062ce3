"""One item of a fit: how to find it, what was said of it, and why it has its label or its score on a scale."""

import math

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.scales import Scale, numbers_in
from mlabel_core.inference.methods import scale_of
from mlabel_core.inference.result import Result, ledger
from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.settings import HAVE_NO_E_STEP
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.memo import kept_with
from mlabel_core.support.wording import listed, tallied, told_apart

# On a scale with more steps, ratings seldom coincide, so there is no majority and no single step is sure.
MOST_COARSE_STEPS = 11
# Odds nearer to even than this are said to favour neither class.
_EVEN = 1.005


def class_names(data: Dataset, length: int) -> list[str]:
    """Returns a list of the classes' names, cut to about `length` characters and never alike."""
    return kept_with(data, f"class names of {length}", lambda: told_apart(data.classes, length))


def tally(data: Dataset, item: int, *, most: int = 4) -> str:
    """Returns an item's counts as text, such as "finch ×2, robin ×1", with the most voted class first."""
    counts = data.counts[item]
    voted = [position for position in np.argsort(-counts, kind="stable")[: most + 1] if counts[position] > 0]
    return tallied([(class_names(data, 20)[at], counts[at]) for at in voted], most=most) or "none"


def find_item(data: Dataset, name: str) -> int | None:
    """Returns the position of the item whose id reads as `name`, in another letter case if need be, or None."""
    ids = data.items.astype(str)
    matches = np.flatnonzero(ids == name)
    if not len(matches):
        matches = np.flatnonzero(ids.str.casefold() == name.strip().casefold())
    return int(matches[0]) if len(matches) else None


def telling_item(result: Result) -> int:
    """Returns the position of the item that best shows the fit at work: if there is one, an item whose label is not its
    most voted class and gains probability slowly over the iterations.
    """
    return kept_with(result, "telling item", lambda: int(np.argmax(_interest(result))))


def _interest(result: Result) -> Floats:
    """Returns an array of scores by item. A score is higher if the label is not the most voted class, if the votes
    differ, or if the label gains its probability late in the fit.
    """
    labels = np.arange(len(result.data.items)), result.label_positions
    start, first, last = (result.history[at].posterior[labels] for at in (0, min(1, len(result.history) - 1), -1))
    contested = (result.data.counts > 0).sum(axis=1) > 1
    return np.asarray((last - start) + (last - first) + np.where(contested, 5, 0) + np.where(result.overturned, 10, 0))


def varied_items(data: Dataset, first: int, *, most: int = 5) -> list[int]:
    """Returns a list of items' positions: `first`, then items whose votes split in other ways, from unanimous to
    divided.
    """
    pool = np.r_[first, np.arange(min(len(data.items), 2_000))]
    _, at = np.unique(-np.sort(-data.counts[pool], axis=1)[:, :4], axis=0, return_index=True)
    others = pool[at[at > 0]]
    others = others[np.argsort(-data.counts[others].max(axis=1) / np.maximum(data.counts[others].sum(axis=1), 1e-9))]
    spread = np.unique(np.linspace(0, len(others) - 1, min(most - 1, len(others))).round().astype(int))
    return [first, *others[spread].tolist()]


def scale_in(result: Result) -> Scale | None:
    """Returns the fit's `Scale`, which holds the ordered classes and their numbers, or None at the nominal level and
    where there is only one step.
    """
    scale = kept_with(result, "scale", lambda: scale_of(result.data, result.settings))
    return scale if scale and np.ptp(scale.values) > 0 else None


def has_fine_scale(result: Result) -> bool:
    """Returns whether the fit is on a rating scale of more than 11 steps, where ratings seldom coincide."""
    scale = scale_in(result)
    return scale is not None and len(scale.values) > MOST_COARSE_STEPS


def shown_overturned(result: Result) -> Bools:
    """Returns a mask of the items to show as overturned: those whose label is none of their most voted classes. On a
    scale of more than 11 steps it marks no item.
    """
    return result.overturned & (not has_fine_scale(result))


def mean_ratings(shares: Floats, scale: Scale) -> Floats:
    """Returns an array of the mean rating under each row of class shares, with NaN where none of the row's classes is a
    rating.
    """
    on_scale = shares[..., scale.classes]
    totals = on_scale.sum(axis=-1)
    return on_scale @ scale.values / np.where(totals > 0, totals, np.nan)


def item_ratings(result: Result, scale: Scale, item: int) -> pd.DataFrame:
    """Returns a table with a row for each of an item's ratings: its `weight`, its value as `given` and, if the fit
    learned the assessors' leniency, its value `adjusted` for that. A vote for several steps counts at their mean.
    """
    votes = result.data.votes.where(result.data.votes.item == item)
    members = result.data.membership[votes.choice].toarray()
    ratings = pd.DataFrame({"given": mean_ratings(members, scale), "weight": votes.weight})
    if result.raters is not None:
        ratings["adjusted"] = ratings["given"] - result.raters["leniency"].fillna(0).to_numpy()[votes.assessor]
    return ratings.dropna()


def item_score(result: Result, item: int) -> Floats | None:
    """Returns an array of three numbers: an item's estimated rating, and the low and high ends of its interval. It is
    None if the item's label is not on a scale.
    """
    score = np.full(3, np.nan) if result.scores is None else result.scores.iloc[item].to_numpy(float)
    return None if np.isnan(score[0]) else score


def spelled_rating(value: float, scale: Scale) -> str:
    """Returns a value as text, with the digits that matter on this scale: 3.4 of 1 to 7, and 62 of 0 to 100."""
    return f"{value:,.{max(1 - int(np.floor(np.log10(np.ptp(scale.values) / 2))), 0)}f}"


def story(result: Result, item: int) -> str:
    """Returns a sentence that says why an item has its label."""
    names = class_names(result.data, 24)
    if result.data.pinned[item]:
        return f'It is pinned to the trusted class "{names[result.label_positions[item]]}", whatever its votes say.'
    if len(names) == 1:
        return "There is only one class."
    if result.chosen == "auto" and (scale := scale_in(result)):
        return _story_of_score(result, item, names, scale)
    if result.is_tied[item]:
        tied = [names[at] for at in np.flatnonzero(top_classes(result.probabilities[[item]]))]
        return f"It ends in a tie: {listed(tied, most=3)} are equally probable."
    return _story_of_odds(result, item, names)


def _story_of_score(result: Result, item: int, names: list[str], scale: Scale) -> str:
    """Returns a sentence that gives an item's mean rating, and then the score and interval that the fit made of it."""
    label = names[result.label_positions[item]]
    ratings = item_ratings(result, scale, item)
    if (estimate := item_score(result, item)) is None:
        return f'Its likeliest class is "{label}", which is off the scale, so it has no score.'
    score, low, high = (spelled_rating(value, scale) for value in estimate)
    source = "its features" if result.uses_features else "how common each rating is"
    ending = f'its score is {score} (95% interval {low} to {high}) and its likeliest rating "{label}".'
    numbering = ""
    if numbers_in(list(result.data.classes[scale.classes])) is None:
        lowest, highest = (f'"{names[scale.classes[end]]}" as {scale.values[end]:g}' for end in (0, -1))
        numbering = f"with {lowest} and {highest}, "
    if ratings.empty:
        return f"It has no ratings, and {numbering}from {source} {ending}"
    means = {name: spelled_rating(np.average(ratings[name], weights=ratings["weight"]), scale) for name in ratings}
    opening = "its one rating is" if ratings["weight"].sum() == 1 else "its ratings average"
    adjusted = f", or {means['adjusted']} less leniency" if "adjusted" in means else ""
    sentence = f"{numbering}{opening} {means['given']}{adjusted}; allowing for noise and {source}, {ending}"
    return f"Overturned: {sentence}" if shown_overturned(result)[item] else sentence[0].upper() + sentence[1:]


def _story_of_odds(result: Result, item: int, names: list[str]) -> str:
    """Returns the sentence on how far an item's votes and its features each favour its label over the next class."""
    sides = ledger(result, item)
    if sides.favoured == sides.rival:
        return f'"{names[sides.favoured]}" is the only class that anyone voted for.'
    pair = {at: f'"{names[at]}"' for at in (sides.favoured, sides.rival)}
    counts = result.data.counts[item]
    prior = result.history[-1].prior[item]
    prediction = result.history[-1].prediction[item]
    predicted = f"{'its features' if result.uses_features else 'the overall class shares'} {_favour(prediction, pair)}"
    if not counts.any():
        return f"It has no votes, and {predicted}."

    verdict = "Tied votes settled" if top_classes(counts[None]).sum() > 1 else "Upheld"
    votes = " and ".join(f"{counts[at]:,.6g} for {pair[at]}" for at in sorted(pair, key=lambda at: -counts[at]))
    opening = f"{'Overturned' if result.overturned[item] else verdict}: its votes are {votes}"
    if result.chosen in HAVE_NO_E_STEP or not result.iterations:
        return f"{opening}, and they alone decide."
    if result.uses_assessors:
        how = "allowing for wrong votes" if result.data.assessors is None else "weighed by who cast them"
        opening += f"; {how}, they {_favour(prior, pair)}"
    elif not np.allclose(counts / counts.sum(), prior):
        opening += f"; as the prior, they {_favour(prior, pair)}"
    by_prior, by_prediction = (np.sign(each[sides.favoured] - each[sides.rival]) for each in (prior, prediction))
    return f"{opening}, {'but' if by_prior * by_prediction < 0 else 'and'} {predicted}."


def _favour(weights: Floats, pair: dict[int, str]) -> str:
    """Returns a phrase such as 'favour "wren" by 12 to 1', from the weights of the two classes that `pair` names."""
    behind, ahead = sorted(pair, key=lambda at: weights[at])
    odds = float(weights[ahead]) / float(weights[behind]) if weights[behind] else math.inf
    if odds < _EVEN or not weights[ahead]:
        return "favour neither"
    if odds > 1000:
        return f"favour {pair[ahead]} by over 1,000 to 1"
    return f"favour {pair[ahead]} by {odds:.{0 if odds >= 10 else 1 if odds >= 1.1 else 2}f} to 1"
