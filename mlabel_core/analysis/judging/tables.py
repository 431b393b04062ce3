"""The results as tables of text, the same on the page, in the terminal and in the report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.intervals import Shares
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.mistakes import Mistakes
from mlabel_core.analysis.judging.ppi import Correction
from mlabel_core.analysis.judging.rates import Rate
from mlabel_core.analysis.judging.sentences import number, spelled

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
_VERDICTS = {True: "Passes", False: "Fails", None: "Not tested"}


def ranking(found: Assessment) -> pd.DataFrame:
    def row(judge: Judge) -> dict[str, str]:
        test, mistakes = judge.comparison.test, judge.comparison.mistakes
        return {
            "Judge": judge.name,
            "Verdict": _VERDICTS[judge.passed],
            "Winning rate": _or_blank(judge.winning_rate, ".2f"),
            "Advantage": _or_blank(judge.advantage, ".2f"),
            "Passes from ε": (_or_blank(test.least_epsilon, ".2f") or "above 0.30") if test else "",
            "Matches a person": f"{mistakes.matches:.0%}" if mistakes else "",
            "Alpha with people": _or_blank(judge.alpha.value, "z.2f"),
        }

    table = pd.DataFrame(map(row, found.judges.values()))
    return table.loc[:, (table != "").any()]


def people(found: Assessment, judge: Judge) -> pd.DataFrame:
    if (test := judge.comparison.test) is None or found.data.assessors is None:
        return pd.DataFrame()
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
    """Of many classes, the commonest."""
    commonest = set(sorted(rate.shares, key=lambda name: -rate.shares[name].corrected.value)[:MOST_CLASSES])
    rows = [{"Class": name, **_three(each, share=True)} for name, each in rate.shares.items() if name in commonest]
    if rate.mean:
        rows.append({"Class": "Mean rating", **_three(rate.mean, share=False)})
    return pd.DataFrame(rows)


def parts(rates: Mapping[str, Rate], focus: str | None) -> pd.DataFrame:
    def row(name: str, rate: Rate) -> dict[str, object]:
        found = rate.of(focus)
        figures = _three(found, share=focus is not None) if found else {"Corrected": "too few labels"}
        remark = {} if rate.looks_random else {"Sample": "not random"}
        return {"Part": name, "Items": rate.items, "Labelled": rate.labelled, **figures, **remark}

    return pd.DataFrame(row(name, rate) for name, rate in rates.items()).fillna("")


def shown_classes(found: Assessment, mistakes: Mistakes) -> list[int]:
    """The positions of the classes most used on the shared items, in their usual order."""
    used = mistakes.labelled + mistakes.said
    commonest = set(np.argsort(-used, kind="stable")[:MOST_CLASSES].tolist())
    return [position for position in found.rates.order if used[position] and position in commonest]


def classes(found: Assessment, mistakes: Mistakes) -> pd.DataFrame:
    sensitivity, specificity = mistakes.sensitivity, mistakes.specificity

    def row(position: int) -> dict[str, str]:
        lean = mistakes.leniency(position)
        return {
            "Class": str(found.data.classes[position]),
            "Sensitivity": _share(sensitivity, position),
            "Specificity": _share(specificity, position),
            "Leniency": f"{100 * lean.value:+z.0f} ({100 * lean.low:+z.0f} to {100 * lean.high:+z.0f})",
        }

    return pd.DataFrame(map(row, shown_classes(found, mistakes)))


def dissents(found: Assessment, mistakes: Mistakes, most: int) -> pd.DataFrame:
    data, against = found.data, mistakes.dissents
    table = pd.DataFrame(
        {
            "Item": data.items[against.items[:most]].astype("str"),
            "People say": data.classes[against.label[:most]].astype("str"),
            "People": against.people[:most],
            "Judge says": data.classes[against.said[:most]].astype("str"),
        }
    )
    content = data.content.drop(columns=data.picture_columns, errors="ignore")
    texts = content.iloc[against.items[:most]].select_dtypes(exclude="number").astype("str").fillna("")
    if texts.size:
        table["Text"] = max((column for _, column in texts.items()), key=lambda each: each.str.len().sum()).to_numpy()
    return table


def _three(found: Correction, *, share: bool) -> dict[str, str]:
    return {
        "Corrected": spelled(found.corrected, share=share),
        "People alone": spelled(found.alone, share=share),
        "Judge alone": number(found.raw, share=share),
    }


def _share(found: Shares, position: int) -> str:
    return f"{found.value[position]:.0%} ({found.interval(position)})" if found.count[position] else ""


def _or_blank(value: float | None, spelling: str) -> str:
    return "" if value is None else format(value, spelling)
