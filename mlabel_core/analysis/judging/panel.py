"""Agreement among the people alone, and with each judge in turn. Pooled, the judges would hide the people's."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import Agreement, ScaledVotes
from mlabel_core.analysis.judging.marking import assessor_names, marked_judges


@dataclass(frozen=True)
class PanelAgreement:
    """The agreement of the `people`, which is None if only judges voted, and of the people with each judge."""

    people: Agreement | None
    with_each: dict[str, Agreement]

    def table(self) -> pd.DataFrame:
        """Returns a table of text with a row for the people and one for each judge, or no row without people."""
        titles = ["The people alone", *(f"With {name}" for name in self.with_each)]
        found = zip(titles, [self.people, *self.with_each.values()], strict=True) if self.people else ()
        rows = [(who, a.krippendorff_alpha.spelled(), a.reading("percent_agreement").value) for who, a in found if a]
        return pd.DataFrame(rows, columns=["Assessors", "Alpha (95% interval)", "Percent agreement"])

    def to_json(self) -> dict[str, Any]:
        """Returns a dictionary of the coefficients of the `people`, and of the people `with_each` judge."""
        with_each = {name: each.to_json() for name, each in self.with_each.items()}
        return {"people": self.people and self.people.to_json(), "with_each": with_each}


def agreement_with_judges(scaled: ScaledVotes) -> PanelAgreement | None:
    """Returns a PanelAgreement, with the coefficients of the people alone and of the people with each judge, or None if
    no judge has a vote.
    """
    data = scaled.data
    if not (judges := set(names := marked_judges(data))):
        return None

    def without(left_out: set[str]) -> Agreement:
        """Returns the agreement coefficients without these assessors' votes."""
        return scaled.with_data(data.without(left_out)).measure()

    people = without(judges) if len(judges) < len(assessor_names(data)) else None
    return PanelAgreement(people, {name: without(judges - {name}) for name in names})
