import math

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from mlabel_core.inference.fitting import fit
from mlabel_core.teaching.bayes.pets import (
    CASES,
    CAT,
    DISPUTED,
    DOG,
    dataset,
    half_steps,
    learned_accuracies,
    vote_ledger,
)


@pytest.mark.parametrize("case", CASES)
def test_the_half_steps_are_em_prior_by_hand(case):
    start, *steps = half_steps(case)
    assert start.posterior[DISPUTED] == pytest.approx([1 / 3, 2 / 3])
    weights, labels = scale([[pet.kilograms] for pet in CASES[case]]), start.posterior
    for m_step, e_step in zip(steps[::2], steps[1::2], strict=True):
        oracle = LogisticRegression(C=10, tol=1e-10)
        oracle.fit(np.vstack([weights, weights]), [CAT] * 6 + [DOG] * 6, labels.T.ravel())
        np.testing.assert_allclose(m_step.prediction, oracle.predict_proba(weights), atol=1e-3)
        np.testing.assert_array_equal(m_step.posterior, labels)
        labels = e_step.posterior
        np.testing.assert_allclose([e_step.table(pet).posterior for pet in range(6)], labels)


def test_they_end_where_the_product_does():
    result = fit(dataset("fluffy-cat"), "em-prior", C=10.0)
    np.testing.assert_allclose(half_steps("fluffy-cat")[-1].posterior, result.probabilities, atol=0.005)


def test_one_case_comes_right_and_the_other_confidently_wrong():
    assert half_steps("fluffy-cat")[-1].posterior.argmax(axis=1).tolist() == [pet.truth for pet in CASES["fluffy-cat"]]
    assert half_steps("tiny-dog")[-1].posterior[DISPUTED, CASES["tiny-dog"][DISPUTED].truth] < 0.1


def test_a_copied_vote_counts_for_nothing():
    pet = CASES["fluffy-cat"][DISPUTED]
    independent, copied = ([math.exp(line.log_odds) for line in vote_ledger(pet, 0.8, share)] for share in (0, 1))
    assert independent == pytest.approx([1, 4, 4, 1 / 4])
    assert copied == pytest.approx([1, 4, 1, 1 / 4])


def test_the_assessor_who_is_never_outvoted_is_judged_best():
    assert np.argmax(learned_accuracies("fluffy-cat")) == 1
