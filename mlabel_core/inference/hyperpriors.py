"""What `auto` and the prior from agreement believe before they see any vote. docs/method.md gives the reasons."""

from typing import NamedTuple


class Prior(NamedTuple):
    """A value that is assumed, and the number of observations that the assumption counts for."""

    mean: float
    weight: float


# The crowd.
# The share of items whose class an assessor recognises, guessing the rest, with its weight in pairs of votes.
COMPETENCE = Prior(0.6, 50.0)
LEAST_COMPETENCE = 0.2
# The weight of the crowd's competence, guesses or noise as the prior of each assessor's own.
ASSESSOR_PSEUDO_VOTES = 15.0
# Pseudo-votes for each real one. Free matrices, however many votes they have, find clusters instead of classes.
SHRINKAGE_PER_VOTE = 0.1
# Lone votes cannot tell a common class from a common mistake, so they hold the prevalence near the votes' shares.
PSEUDO_ITEMS_PER_CLASS, PSEUDO_ITEMS_PER_LONE_VOTE = 5.0, 0.15

# The features.
# Features that surely remove this share of the uncertainty about a vote count as one more vote.
EXPLAINED_BY_A_VOTE = 0.1
MOST_SLOPE_DEVIATION = 2.0
# The standard errors by which features must beat the class shares.
STANDARD_ERRORS = 2.0

# Mistakes that assessors share.
# The correlation between the votes on one item is uniform up to this, which gives about the mean of real crowds.
MOST_CORRELATION = 0.7
# So many votes on an item go into the confusion matrices, which absorb their correlation.
ABSORBED_VOTES = 4
# The Dirichlet concentration of an item's own chances of each vote around the crowd's.
ITEM_CONCENTRATION = 15.0
# The share of items whose votes, however many agree, say nothing about their class.
MISLEADING_SHARE = 0.08
# The scale of the Cauchy prior on an assessor's skill, which is centred on the competence.
SKILL_SPREAD = 0.2
# Real pairs of independent assessors follow the product of their skills only this closely.
MODEL_ERROR = 0.03
# The standard errors beyond which too much agreement stops counting as skill.
OUTLIER = 3.0
# A pair that acts as one less often than this is taken for independent.
LEAST_DEPENDENCE = 0.1
# The standard errors of proof for a pair of judges, or a pair in one of the user's groups.
STANDARD_ERRORS_IN_A_GROUP = 1.0
# The chance of accusing any innocent pair, and of taking a random sample of known answers for a picked one.
FALSE_ALARM = 0.02

# Averaging and calibration.
# With so many items, the confusion matrices have half the weight that they could have.
ITEMS_FOR_MATRICES = 30.0
# The weight, in known answers, of the models' weights that the votes suggest.
PSEUDO_ANSWERS = 5.0
LOG_TEMPERATURE_DEVIATION = 0.5

# Ratings.
# The shares of the ratings' variance that are noise and leniency, with weights in ratings and in assessors.
NOISE, LENIENCY = Prior(0.4, 10.0), Prior(0.1, 2.0)
# The share of an assessor's ratings that are guesses or slips.
GUESSING = Prior(0.08, 5.0)
# The weight of the votes' shares as the prior of what an assessor guesses.
PSEUDO_GUESSES_PER_STEP = 2.0
# Pseudo-ratings of the crowd's noise for each real one. Two assessors who err alike would otherwise pass for flawless.
SHRINKAGE_PER_RATING = 0.02
# The mean of the exponential prior on the ratings' correlation. A score already holds what they have in common.
RATING_CORRELATION = 0.05
