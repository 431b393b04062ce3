"""The three questions that state a reading: what is one item, who answered, and which columns are answers?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import find_name
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.result import TableView

# The answers to "who answered?" other than columns, and the layout that each one means.
WHO = {"headings": "wide", "file": "per-assessor", "nobody": "long", "rows": "survey", "counts": "counts"}


def pointed(
    options: ReadOptions,
    tables: Sequence[TableView],
    name: str,
    *,
    item: Sequence[str] | str,
    who: Sequence[str] | str,
    answers: Sequence[str] | Mapping[str, str],
    others: Mapping[str, str] | None = None,
) -> ReadOptions:
    """Returns options that read the table `name`, and every table with the same chosen columns, as the user has said.

    Args:
        item: the columns that together name an item. With none each row is an item, and with "headings" each answer
            column is.
        who: a key of WHO, or the columns that name the assessor. Several such columns pair up with the answers.
        answers: the columns of votes or, as a dict, the question that each one answers.
        others: the roles of any further columns, such as "question", "round" or "gold".
    """
    people, ids = ([] if isinstance(each, str) else list(each) for each in (who, item))
    roles = {**(others or {}), **dict.fromkeys(ids, "item"), **dict.fromkeys(people, "assessor")}
    if not answers or len({*ids, *people, *answers}) < len(ids) + len(people) + len(answers):
        raise InputError("Choose at least one column of answers, and use each column for only one thing.")
    roles |= dict.fromkeys(answers, "label")
    is_paired = len(people) > 1 and len(answers) % len(people) == 0
    layout = "survey" if item == "headings" else WHO[who] if isinstance(who, str) else "wide" if is_paired else "long"
    files = dict(options.files)
    for table in tables:
        own = {column: find_name(column, [each.name for each in table.columns]) for column in roles}
        if table.name == name or (all(own.values()) and files.get(table.name, {}).get("role", "votes") == "votes"):
            asked = {own[column]: each for column, each in answers.items()} if isinstance(answers, Mapping) else {}
            columns = {own[column] or column: role for column, role in roles.items()}
            stated = {"role": "votes", "layout": layout, "columns": columns, "questions": asked, "complete": True}
            files[table.name] = {**files.get(table.name, {}), **stated}
    return replace(options, files=files, layout="auto", columns={}, mapping=None, reading=None)
