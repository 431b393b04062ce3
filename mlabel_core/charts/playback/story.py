"""Why one item has its label, in a sentence. The posterior is prior × prediction, so their odds tell it all."""

import math

import numpy as np

from mlabel_core.charts.playback.items import class_names
from mlabel_core.charts.playback.rated import on_scale, rated_item, scale_in, shown_overturned
from mlabel_core.data.scales import Scale, numbers_in
from mlabel_core.inference.explain import ledger
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.settings import HAVE_NO_E_STEP
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import listed

_LONGEST_NAME = 24
# Odds nearer to even than this are said to favour neither class.
_EVEN = 1.005


def story(result: Result, item: int) -> str:
    """Returns a sentence that says why this item has its label."""
    data, names = result.data, class_names(result.data, _LONGEST_NAME)
    if data.pinned[item]:
        return f'It is pinned to the trusted class "{names[result.label_positions[item]]}", whatever its votes say.'
    if len(names) == 1:
        return "There is only one class."
    if result.chosen == "auto" and (scale := scale_in(result)):
        return _on_scale(result, scale, item)
    if result.is_tied[item]:
        tied = [names[at] for at in np.flatnonzero(top_classes(result.probabilities[[item]]))]
        return f"It ends in a tie: {listed(tied, most=3)} are equally probable."
    sides = ledger(result, item)
    return _contest(result, item, {at: f'"{names[at]}"' for at in (sides.favoured, sides.rival)})


def _on_scale(result: Result, scale: Scale, item: int) -> str:
    """Returns the sentence that leads from an item's ratings to its score."""
    rated, label = (
        rated_item(result, scale, item),
        class_names(result.data, _LONGEST_NAME)[result.label_positions[item]],
    )
    if rated.score is None:
        return f'Its likeliest class is "{label}", which is off the scale, so it has no score.'
    score, low, high = (on_scale(value, scale) for value in rated.score)
    source = "its features" if result.uses_features else "how common each rating is"
    ending = f'its score is {score} (95% interval {low} to {high}) and its likeliest rating "{label}".'
    if not len(rated.ratings):
        return f"It has no ratings, and {_counting(result, scale)}from {source} {ending}"
    mean = on_scale(np.average(rated.ratings, weights=rated.weights), scale)
    opening = f"its one rating is {mean}" if rated.weights.sum() == 1 else f"its ratings average {mean}"
    if rated.adjusted is not None:
        opening += f", or {on_scale(np.average(rated.adjusted, weights=rated.weights), scale)} less leniency"
    sentence = f"{_counting(result, scale)}{opening}; allowing for noise and {source}, {ending}"
    return f"Overturned: {sentence}" if shown_overturned(result)[item] else sentence[0].upper() + sentence[1:]


def _counting(result: Result, scale: Scale) -> str:
    """Returns a phrase that says which numbers stand for a scale's words, or "" if its steps are numbers."""
    if numbers_in(list(result.data.classes[scale.classes])) is not None:
        return ""
    lowest, highest = (class_names(result.data, _LONGEST_NAME)[scale.classes[end]] for end in (0, -1))
    return f'with "{lowest}" as {scale.values[0]:g} and "{highest}" as {scale.values[-1]:g}, '


def _contest(result: Result, item: int, pair: dict[int, str]) -> str:
    """Returns the sentence on how an item's votes and features favour its label or its rival, which `pair` names."""
    last, counts, is_overturned = result.history[-1], result.data.counts[item], result.overturned[item]
    source = "its features" if result.uses_features else "the overall class shares"
    predicted = f"{source} {_favour(last.prediction[item], pair)}"
    if not counts.any():
        return f"It has no votes, and {predicted}."

    verdict = (
        "Overturned" if is_overturned else "Tied votes settled" if top_classes(counts[None]).sum() > 1 else "Upheld"
    )
    votes = " and ".join(f"{counts[at]:,.6g} for {pair[at]}" for at in sorted(pair, key=lambda at: -counts[at]))
    opening = f"{verdict}: its votes are {votes}"
    if result.chosen in HAVE_NO_E_STEP or not last.number:
        return f"{opening}, and they alone decide."
    label, rival = pair
    by_prior, by_prediction = (np.sign(each[item, label] - each[item, rival]) for each in (last.prior, last.prediction))
    link = "but" if by_prior * by_prediction < 0 else "and"
    weighed = f"; {how} they {_favour(last.prior[item], pair)}" if (how := _weighing(result, item)) else ""
    return f"{opening}{weighed}, {link} {predicted}."


def _weighing(result: Result, item: int) -> str:
    """Returns a phrase on how the votes became the prior, or "" if the prior is just their shares."""
    data = result.data
    if result.uses_assessors:
        return "allowing for wrong votes," if data.assessors is None else "weighed by who cast them,"
    shares = data.counts[item] / data.counts[item].sum()
    return "" if np.allclose(shares, result.history[-1].prior[item]) else "as the prior,"


def _favour(weights: Floats, pair: dict[int, str]) -> str:
    """Returns a phrase such as 'favour "wren" by 12 to 1', for the two classes in `pair`."""
    behind, ahead = sorted(pair, key=lambda at: weights[at])
    odds = float(weights[ahead]) / float(weights[behind]) if weights[behind] else math.inf
    if odds < _EVEN or not weights[ahead]:
        return "favour neither"
    if odds > 1000:
        return f"favour {pair[ahead]} by over 1,000 to 1"
    return f"favour {pair[ahead]} by {odds:.{0 if odds >= 10 else 1 if odds >= 1.1 else 2}f} to 1"
