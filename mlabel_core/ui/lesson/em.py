"""Step 9: EM+Prior is Bayes' theorem in a loop."""

import streamlit as st

from mlabel_core.charts.lesson import pets_figure
from mlabel_core.teaching.bayes import pets as example
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.bayes.pets import CASES, DISPUTED, NAMES, SPECIES, HalfStep, Pet
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.widgets import chart

CASE_TITLES = {"fluffy-cat": "A fluffy cat", "tiny-dog": "A tiny dog"}
FIRST_E_STEP = 2

CASE = parts.choice("case", CASES, "fluffy-cat")
# A link may ask for more half-steps than a run has, and then shows its end.
HALF_STEP = url.number(parts.SCOPE, "half-step", FIRST_E_STEP, 0, 999)
PET = parts.choice("pet", NAMES, NAMES[DISPUTED])
ACCURACY, COPYING = parts.probability("accuracy", 0.8), parts.probability("copying", 0.0)


def show_em() -> None:
    """Shows step 9, in which the learner takes EM's half-steps on six pets."""
    controls, picture = parts.controls_and_picture(
        "Three people, the assessors, vote cat or dog on six invented pets, and nobody tells us the truth. Two votes "
        "against one give a prior, written **π**, of 2/3 and 1/3. We also know each pet's size in kilograms. **EM** "
        "(expectation-maximisation) takes turns: the **M-step** draws a curve that predicts cat or dog from size, and "
        "the **E-step** multiplies each pet's π by that prediction, as Bayes' theorem says, to get a new label."
    )
    case = CASE.value
    pets, steps = CASES[case], example.half_steps(case)
    step = steps[min(HALF_STEP.value, len(steps) - 1)]
    with controls:
        _buttons(step, len(steps) - 1)
        chosen = NAMES.index(parts.switch("Follow pet", PET, {name: name for name in NAMES}))
        parts.switch(f"The truth about pet {NAMES[DISPUTED]}, hidden from EM", CASE, CASE_TITLES)
    with picture:
        _narrate(pets[chosen], chosen, step)
        chart(pets_figure(pets, step, chosen), alt="Each pet's chance of being a dog, against its size")
        if step is steps[-1]:
            _outcome(pets[DISPUTED], step)
        _table(pets[chosen], chosen, step)
        st.caption(
            "The paper behind this method (Jin and Ghahramani, 2002) calls π a prior, though it acts as the likelihood "
            "of the votes. The product is the same either way."
        )
    with st.expander("An assessor is a test too", **parts.choice("assessors", (True, False), False).widget()) as fold:
        if fold.open:
            _assessors(case, chosen)


def _buttons(step: HalfStep, last: int) -> None:
    """Shows the buttons that take the next half-step, undo one, restart or finish."""
    label = "Converged" if step.number == last else "Take an E-step" if step.is_m_step else "Take an M-step"
    onward = parts.setter(HALF_STEP, step.number + 1)
    st.button(label, key="half-step", type="primary", width="stretch", disabled=step.number == last, on_click=onward)
    with st.container(horizontal=True, gap="xsmall"):
        for title, target in (("Restart", 0), ("Undo", max(step.number - 1, 0)), ("Finish", last)):
            st.button(title, width="stretch", disabled=target == step.number, on_click=parts.setter(HALF_STEP, target))


def _narrate(pet: Pet, chosen: int, step: HalfStep) -> None:
    """Says what this half-step makes of the chosen pet."""
    chances = step.prediction[chosen] if step.is_m_step else step.posterior[chosen]
    top, name = int(chances.argmax()), NAMES[chosen]
    if step.number == 0:
        before = f"The start: the votes alone make pet {name} "
    elif step.is_m_step:
        before = f"M-step {step.iteration}: the curve is fitted to the labels. At {pet.kilograms:g} kg it predicts "
    else:
        before = f"E-step {step.iteration}: votes and size together make pet {name} "
    parts.answer(before, f"{percent(chances[top])} {SPECIES[top]}", ".")


def _outcome(pet: Pet, step: HalfStep) -> None:
    """Says whether EM has ended up right or wrong about the disputed pet."""
    chances, name = step.posterior[DISPUTED], NAMES[DISPUTED]
    label = int(chances.argmax())
    if label == pet.truth:
        st.success(
            f"Nothing moves any more. EM has overruled two of pet {name}'s three assessors, and it is right. "
            f"Now make pet {name} a tiny dog."
        )
    else:
        st.warning(
            f"**Confidently wrong.** Pet {name} is a {SPECIES[pet.truth]}, as most of its assessors said, yet EM is "
            f"{percent(chances[label])} sure of {SPECIES[label]}. Its size misled EM, and each round then learned "
            "from its own mistake."
        )


def _table(pet: Pet, chosen: int, step: HalfStep) -> None:
    """Shows the chosen pet's prior, prediction and posterior as the table of Bayes' theorem."""
    votes = ", ".join(SPECIES[vote] for vote in pet.votes)
    which = "The next E-step will use this table." if step.is_m_step else "The E-step is the table of step 2."
    if step.number == 0:
        which = "There is no curve yet, so size favours neither class."
    st.markdown(f"Pet {NAMES[chosen]} weighs {pet.kilograms:g} kg, and its votes are {votes}. {which}")
    table = step.table(chosen)
    parts.bayes_table(table, prior="Prior π\nfrom votes", likelihood="Prediction\nfrom size", marked=table.winner)


def _assessors(case: str, chosen: int) -> None:
    """Shows how each assessor's vote on the chosen pet pushes the odds, as a test result would."""
    controls, picture = parts.controls_and_picture(
        f"Each vote on pet {NAMES[chosen]} is a test result, and pushes the odds by the assessor's likelihood ratio. "
        "A vote that may be copied from another is like the retest of step 4, and should count for less."
    )
    with controls:
        accuracy = parts.chance_slider("How often each assessor is right", ACCURACY, parts.HUNDREDTHS[50:])
        copying = parts.chance_slider("How often the second copies the first", COPYING, parts.HUNDREDTHS[::5])
    with picture:
        parts.ledger(example.vote_ledger(CASES[case][chosen], accuracy, copying), SPECIES, 1, 0, evidence="vote")
    first, second, third = example.learned_accuracies(case)
    st.markdown(
        "In practice nobody knows the error rates. **Dawid-Skene** runs the same loop, with an M-step that estimates "
        f"them from the current labels. From all six pets it judges the assessors to be right {first:.0%}, "
        f"{second:.0%} and {third:.0%} of the time."
    )
