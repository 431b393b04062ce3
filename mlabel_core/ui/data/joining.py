"""Whether a new upload seems to belong to the current work."""

from collections.abc import Sequence

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import id_key
from mlabel_core.reading.result import TableView
from mlabel_core.work.project import Project


class MayBelong(InputError):
    """An upload that can be read alone, but looks like an addition to the current work."""


def refers_to(tables: Sequence[TableView], work: Project) -> bool:
    """Whether some column of each table holds the ids of the visitor's own items or assessors."""
    if work.sample or not tables:
        return False
    data = work.as_read
    known = [set(map(id_key, names)) for names in (data.items, data.assessors) if names is not None]

    def has_ids(table: TableView) -> bool:
        columns = zip(*(map(id_key, row.cells) for row in table.rows if row.kind == "data"), strict=True)
        return any(2 * len(ids.intersection(cells)) > len(cells) for cells in columns for ids in known)

    return all(map(has_ids, tables))


def check_stands_alone(new: Project, work: Project) -> None:
    """Gold, facts and one more coder's file all read as one vote an item, or with a doubt."""
    is_thin = all(data.votes_per_item.max(initial=0) <= 1 for data in new.datasets.values())
    is_newer_copy = not {each.name for each in new.uploads}.isdisjoint(each.name for each in work.uploads)
    if (is_thin or new.doubts) and not is_newer_copy and refers_to(new.reading.tables, work):
        raise MayBelong(f"{new.name} has the same ids as {work.name}.")
