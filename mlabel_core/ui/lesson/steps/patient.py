"""The medical test's settings and ledger, which steps 3 and 4 share."""

from collections.abc import Sequence

from mlabel_core.charts.ledger import ledger_figure
from mlabel_core.charts.theme import class_colours
from mlabel_core.teaching.bayes.medical import HEALTH, MedicalTest
from mlabel_core.teaching.bayes.table import BayesTable
from mlabel_core.ui.lesson.parts import HUNDREDTHS, chance_slider, probability
from mlabel_core.ui.widgets import chart

PREVALENCE = probability("prevalence", MedicalTest.prevalence)
SENSITIVITY = probability("sensitivity", MedicalTest.sensitivity)
FALSE_POSITIVE_RATE = probability("false-positive", MedicalTest.false_positive_rate)

RESULTS = {True: "positive", False: "negative"}

# The sliders are finest where real tests lie.
_SMALL = (0.0001, 0.0002, 0.0005, *(step / 1000 for step in range(1, 10)), *HUNDREDTHS[:10], *HUNDREDTHS[10::5])
_LARGE = (*HUNDREDTHS[:70:5], *HUNDREDTHS[70:], 0.995, 0.999)


def current_test() -> MedicalTest:
    return MedicalTest(PREVALENCE.value, SENSITIVITY.value, FALSE_POSITIVE_RATE.value)


def sliders() -> None:
    chance_slider("Prevalence: people who are ill", PREVALENCE, _SMALL)
    chance_slider("Sensitivity: ill who test positive", SENSITIVITY, _LARGE)
    chance_slider("False positives: healthy who test positive", FALSE_POSITIVE_RATE, _SMALL)


def show_ledger(test: MedicalTest, tables: Sequence[BayesTable], names: Sequence[str]) -> None:
    ill, healthy = class_colours(HEALTH)
    figure = ledger_figure(test.ledger(tables, names), favoured="ill", rival="healthy", colours=(ill, healthy))
    chart(figure, alt="How each result pushes the odds of being ill")
