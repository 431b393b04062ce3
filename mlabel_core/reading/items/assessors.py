"""Facts about the assessors: from a table of them, or from columns that are the same in all of a person's rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import Factor, as_text, lookup, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.options import id_key
from mlabel_core.reading.tables.table import Table
from mlabel_core.reading.tables.values import row_ids
from mlabel_core.reading.votes.collecting import Collected
from mlabel_core.support.wording import counted, listed


def with_assessor_roles(table: Table, people: "Names | None") -> Table:
    """A table of assessors, whose id is the column that names the most of those who voted."""
    if people is None:
        raise InputError(f"The votes do not say who gave them, so {table.name} cannot be joined. Leave it out.")
    known = set(map(id_key, as_text(people)))
    tried = [
        [column] for column in table.having("assessor") or [*names.find_all(table.free, "assessor"), *table.free[:20]]
    ]
    tried += [[]] * table.typed
    matches = [sum(id_key(each) in known for each in as_text(_ids(table, columns).values)) for columns in tried]
    if not max(matches, default=0):
        raise InputError(
            f"{table.name} names none of the assessors, who are {listed(people[:3].tolist())} and so on. Use the same "
            "names in both, in a column named assessor."
        )
    table = table.assign("assessor", tried[int(np.argmax(matches))])
    if lacking := max(len(people) - max(matches), 0):
        said = f"has no row for {lacking:,} of {counted(len(people), 'assessor')}."
        table = table.noting(table.origin.note("partial-match", said))
    if table.role_guessed:
        table = table.noting(table.origin.note("guessed-file", "took it as facts about the assessors, not as votes."))
    return table.assign("about-assessor", table.free)


def assessor_facts(
    parts: Sequence[Collected], tables: Sequence[Table], people: "Names | None"
) -> tuple[pd.DataFrame | None, list[Note]]:
    """A row for each of `people`, with the last cell given."""
    sources = [(part.table, part.assessor) for part in parts if part.assessor and part.table.having("about-assessor")]
    beside = list(dict.fromkeys(column for table, _ in sources for column in table.having("about-assessor")))
    sources += [(table, _ids(table, table.having("assessor"))) for table in tables if table.role == "assessors"]
    if people is None or not sources:
        return None, []
    texts = as_text(people)
    position = {id_key(name): place for place, name in enumerate(texts)} | {name: n for n, name in enumerate(texts)}
    frames = []
    for table, ids in sources:
        places = np.array([position.get(name, position.get(id_key(name), -1)) for name in as_text(ids.values)], int)
        rows = table.frame[table.having("about-assessor")].groupby(lookup(places, ids.codes), observed=True).last()
        frames.append(pd.DataFrame({name: text_cells(cells) for name, cells in rows.items()}, index=rows.index))
    facts = pd.concat(frames).groupby(level=0).last().reindex(range(len(people))).set_axis(people)
    said = f"Took {listed(beside)} as facts about the assessors, not as answers or features (--column NAME=ROLE)."
    return facts, [Note("assessor-facts", said)] * bool(beside)


def _ids(table: Table, columns: list[str]) -> Factor:
    return table.cells.coded(columns[0]) if columns else row_ids(table, [])
