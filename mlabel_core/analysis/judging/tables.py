"""The judges' results as tables of text, the same on the page, in the terminal and in the report."""

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.intervals import number
from mlabel_core.analysis.disagreement.items import item_texts
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.ppi import Correction
from mlabel_core.analysis.judging.rates import Rate
from mlabel_core.analysis.judging.votes import Mistakes

MOST_CLASSES = 20

HINTS = {
    "Winning rate": "The share of the people whom the judge beats. 0.50 passes.",
    "Advantage": "How often the judge does at least as well as a person. It ranks the judges, whatever ε is.",
    "Passes from ε": "The smallest allowance at which it passes.",
    "Matches a person": "How often its answer is the same as a person's.",
    "Alpha with people": "Krippendorff's alpha of the people and this judge together: 1 is full agreement, 0 chance.",
    "Judge wins": "Items on which the judge is at least as close to the other people. A tie is a win for both.",
    "Person wins": "Items on which this person is at least as close to the other people. A tie is a win for both.",
    "p": "Corrected for the number of people. At 0.05 or less, the judge beats this person.",
    "Sensitivity": "Where a person names this class, how often the judge does too.",
    "Specificity": "Where a person names another class, how often the judge does not name this one.",
    "Leniency": "The judge's share of this class less the people's, on the same items, in percentage points.",
}


def ranking(found: Assessment) -> pd.DataFrame:
    """Returns a row for each judge, the best first. A column that is empty for all is left out."""

    def row(judge: Judge) -> dict[str, str]:
        return {
            "Judge": judge.name,
            "Verdict": {True: "Passes", False: "Fails", None: "Not tested"}[judge.passed],
            "Winning rate": _or_blank(judge.winning_rate),
            "Advantage": _or_blank(judge.advantage),
            "Passes from ε": (_or_blank(judge.test.least_epsilon) or "above 0.30") if judge.test else "",
            "Matches a person": f"{judge.mistakes.matches:.0%}" if judge.mistakes and found.classes else "",
            "Alpha with people": _or_blank(judge.alpha.value),
        }

    table = pd.DataFrame(map(row, found.judges.values()))
    return table.loc[:, (table != "").any()]


def people(found: Assessment, judge: Judge) -> pd.DataFrame:
    """Returns a row for each person whom a tested judge was held against."""
    test = judge.test
    assert test is not None and found.data.assessors is not None
    return pd.DataFrame(
        {
            "Person": found.data.assessors[test.people].astype("str"),
            "Items": test.items.astype(int),
            "Judge wins": [f"{share:.0%}" for share in test.judge_wins],
            "Person wins": [f"{share:.0%}" for share in test.person_wins],
            "p": [f"{p:.3f}" if p >= 0.001 else "< 0.001" for p in test.p_values(judge.epsilon)],
            "Beaten": np.where(test.beaten(judge.epsilon), "yes", "no"),
        }
    )


def shares(rate: Rate) -> pd.DataFrame:
    """Returns a row with the three estimates for each of the commonest classes, and one for any mean rating."""
    commonest = set(sorted(rate.shares, key=lambda name: -rate.shares[name].corrected.value)[:MOST_CLASSES])
    rows = [{"Class": name, **_three(each, percent=True)} for name, each in rate.shares.items() if name in commonest]
    return pd.DataFrame(rows + ([{"Class": "Mean rating", **_three(rate.mean, percent=False)}] if rate.mean else []))


def parts(judge: Judge, focus: str | None) -> pd.DataFrame:
    """Returns a row for each part of the split, with the three estimates of the `focus` class or the mean rating."""

    def row(name: str, rate: Rate) -> dict[str, object]:
        found = rate.of(focus)
        figures = _three(found, percent=focus is not None) if found else {"Corrected": "too few labels"}
        remark = {} if rate.looks_random else {"Sample": "not random"}
        return {"Part": name, "Items": rate.items, "Labelled": rate.labelled, **figures, **remark}

    return pd.DataFrame(row(name, rate) for name, rate in judge.parts.items()).fillna("")


def shown_classes(found: Assessment, mistakes: Mistakes) -> list[int]:
    """Returns the positions of the classes most used on the shared items, in their usual order."""
    used = mistakes.labelled + mistakes.said
    commonest = set(np.argsort(-used, kind="stable")[:MOST_CLASSES].tolist())
    return [position for position in found.rates.order if used[position] and position in commonest]


def classes(found: Assessment, mistakes: Mistakes) -> pd.DataFrame:
    """Returns a row for each of the commonest classes, with the judge's sensitivity, specificity and leniency."""
    shown = shown_classes(found, mistakes)
    leanings = (100 * np.array([each.value, each.low, each.high]) for each in map(mistakes.leniency, shown))
    return pd.DataFrame(
        {
            "Class": found.data.classes[shown].astype("str"),
            "Sensitivity": [mistakes.sensitivity.spelled(position) for position in shown],
            "Specificity": [mistakes.specificity.spelled(position) for position in shown],
            "Leniency": ["{:+z.0f} ({:+z.0f} to {:+z.0f})".format(*each) for each in leanings],
        }
    )


def dissents(found: Assessment, mistakes: Mistakes, most: int) -> pd.DataFrame:
    """Returns a row for each of the first `most` items on which the people agree and the judge does not."""
    data, against = found.data, mistakes.dissents
    columns = {
        "Item": data.items[against.items[:most]].astype("str"),
        "People say": data.classes[against.label[:most]].astype("str"),
        "People": against.people[:most],
        "Judge says": data.classes[against.said[:most]].astype("str"),
    }
    return pd.DataFrame(columns).assign(**item_texts(data, against.items[:most]))


def _three(found: Correction, *, percent: bool) -> dict[str, str]:
    """Returns the corrected estimate, the people's and the judge's as text, by column heading."""
    return {
        "Corrected": found.corrected.spelled(percent=percent),
        "People alone": found.alone.spelled(percent=percent),
        "Judge alone": number(found.raw, percent=percent),
    }


def _or_blank(value: float | None) -> str:
    """Returns the value to two places, or "" for None."""
    return "" if value is None else f"{value:z.2f}"
