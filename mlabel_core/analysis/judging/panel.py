"""Agreement among the people alone, and with each judge in turn. Pooled, the judges would hide the people's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import Agreement
from mlabel_core.analysis.disagreement.library import agreement
from mlabel_core.analysis.judging.marking import assessor_names, marked_judges
from mlabel_core.data.dataset import Dataset
from mlabel_core.support.memo import kept_with
from mlabel_core.support.wording import counted, listed


@dataclass(frozen=True)
class PanelAgreement:
    """`people` is None where only judges voted. `with_each` is that of the people and one judge, by its name."""

    people: Agreement | None
    with_each: dict[str, Agreement]

    @property
    def sentence(self) -> str:
        names = list(self.with_each)
        judges = f"the judge {listed(names)}" if len(names) == 1 else f"the {counted(len(names), 'judge')}"
        if self.people is None:
            return f"Only {judges} voted, so there is no agreement among people to measure."
        if (alpha := self.people.krippendorff_alpha).value is None:
            return f"Without {judges}, the people's alpha is undefined. {alpha.reason}"
        return f"Without {judges}, the people's alpha is {alpha.spelled()}."

    def table(self) -> pd.DataFrame:
        """Empty where only judges voted."""
        if self.people is None:
            return pd.DataFrame()
        rows = {"The people alone": self.people} | {f"With {name}": each for name, each in self.with_each.items()}
        return pd.DataFrame(
            {
                "Assessors": who,
                "Alpha (95% interval)": "undefined"
                if (alpha := each.krippendorff_alpha).value is None
                else alpha.spelled(),
                "Percent agreement": each.reading("percent_agreement").value,
            }
            for who, each in rows.items()
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "people": self.people and self.people.to_json(),
            "with_each": {name: each.to_json() for name, each in self.with_each.items()},
        }


def agreement_with_judges(
    data: Dataset, level: str = "nominal", order: Sequence[object] | None = None
) -> PanelAgreement | None:
    """None where no judge has a vote. The answer lasts as long as the dataset."""
    if not (judges := set(names := marked_judges(data))):
        return None

    def measure() -> PanelAgreement:
        people = agreement(data.without(judges), level, order) if len(judges) < len(assessor_names(data)) else None
        return PanelAgreement(people, {name: agreement(data.without(judges - {name}), level, order) for name in names})

    return kept_with(data, f"agreement with judges, {level}, {order}", measure)
