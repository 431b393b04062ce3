"""What the tables beside the votes hold: items, gold, assessors, a hierarchy or nothing of use."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Doubt, Names
from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import index_of, is_text, locate
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.guess.hypothesis import Hypothesis, by_role
from mlabel_core.reading.guess.mappings import other_roles
from mlabel_core.reading.guess.sample import RELATED, Sample, Stated
from mlabel_core.reading.mapping import TableMapping, TableRole
from mlabel_core.reading.table import Table

_FILE_WORDS: dict[TableRole, set[str]] = {
    "gold": {"gold", "golden", "truth", "groundtruth", "gt", "key", "true", "solution", "solutions"},
    "items": {"items", "features", "texts", "documents", "metadata"},
    "hierarchy": {"hierarchy", "taxonomy"},
}


def named_role(table: Table) -> TableRole | None:
    """Returns "gold", "items" or "hierarchy" if a table's name or headings announce that role, or else None."""
    origin, columns = table.origin, table.export.columns
    if names.find(columns, "parent") and names.find(columns, "child") and len(columns) < 4:
        return "hierarchy"
    words = set(names.words(origin.sheet or PurePosixPath(origin.owner).name).split())
    return next((role for role, usual in _FILE_WORDS.items() if words & usual), None)


def is_named_otherwise(table: Table) -> bool:
    """Returns whether a table's name says that it holds something other than votes, and its columns do not object."""
    columns = table.export.columns
    is_long = all(names.find(columns, kind) for kind in ("item", "assessor", "label"))
    holds_votes = table.export.tool or is_long or sum(names.voter_question(c) == "" for c in columns) > 1
    return not holds_votes and bool(named_role(table) or _is_settled(table.origin.owner))


def names_voters(reading: Hypothesis) -> bool:
    """Returns whether a `Hypothesis` about a table's layout finds several assessors' votes there beyond doubt."""
    is_anonymous = reading.layout in ("long", "per-assessor") and not reading.having("assessor")
    is_thin = reading.evidence.get("no_overlap", 0) > 0.9 and not reading.evidence.get("label_name")
    return reading.is_usual and (len(set(reading.owners)) > 1 or not is_anonymous) and not is_thin


def _is_settled(title: str) -> bool:
    """Returns whether a file's or sheet's name says that it holds the settled answers, and names no person."""
    parts = [title, *re.findall(r"[^\W_]+", title)]
    return names.mentions_verdict(title) and max(map(names.person_strength, parts)) < 0.8


def side_role(
    table: Table, stated: Stated, own: Hypothesis | None, votes: Sequence[Table], doubts: list[Doubt]
) -> TableRole:
    """Returns "items", "gold", "assessors", "hierarchy" or "ignore" for a table given as votes but not read as such.

    It adds any doubt about that role to `doubts`.
    """
    sheet, role = table.origin.sheet, named_role(table)
    is_apart = sheet and own and own.layout != "per-assessor"
    as_votes: dict[str, Any] = {"sheet": sheet} if is_apart else {"files": {table.name: {"role": "votes"}}}
    left_out = Doubt("other-tables", f"Left out {table.name}, which may hold votes or facts.", as_votes if own else {})
    if table.export.fault:
        doubts.append(left_out)
        return "ignore"
    if role == "hierarchy" or not votes or (role and not sheet):
        return role or "items"
    about = side_mapping(table, "items", stated, votes)
    item = about.having("item")
    can_join = bool(item) or not (sheet or votes[0].having("item"))
    is_joined = can_join and _matches(table, item, _items(votes)) > (0.5 if sheet else 0)
    if (role and is_joined) or _is_settled(table.origin.owner):
        return role or "ignore"
    who, people = side_mapping(table, "assessors", stated, votes).having("assessor"), _assessors(votes)
    is_named = any(names.says(c, "assessor", "person") for c in who) or not people.str.isdigit().all()
    if who and is_named and table.frame[who[0]].is_unique and _matches(table, who, people) > 0.5:
        return "assessors"
    classes, questions = Profile.of(votes[0].frame[votes[0].mapping.answers[0].column]), votes[0].mapping.questions
    alike = about.having("category", "content", *(["number"] if classes.is_numeric else []))
    alike = [c for c in alike if not classes.is_numeric or names.says(c, "label") or c in questions]
    alike = [column for column in alike if Profile.of(table.frame[column]).is_like(classes)]
    is_related = own and len(own.answers) > 1 and own.agrees(RELATED, unknown=False)
    is_votes = (own and names_voters(own)) or (is_related and not is_joined)
    if is_joined and not (is_votes or alike or (sheet and table.frame.duplicated(item).any())):
        return "items"
    if is_joined and not (is_votes or sheet) and len(table.export.columns) <= len(item) + len(alike) + 1:
        doubts.append(Doubt("other-tables", f"{table.name}: took it as gold. It may be one more assessor's.", as_votes))
        return "gold"
    if is_votes or alike or not sheet:
        doubts.append(left_out)
    return "items" if is_joined and not (is_votes or sheet) else "ignore"


def side_mapping(table: Table, role: TableRole, stated: Stated, votes: Sequence[Table]) -> TableMapping:
    """Returns the `TableMapping` of a table of items, gold, assessors or classes that stands beside these votes."""
    if role == "ignore":
        return changed(table.mapping, role=role, columns={}, answers=())
    sample = Sample({table: {}}, {table: stated})
    roles, free = {column: own for column, own in stated.roles.items() if own != "label"}, sample.free
    if role == "hierarchy":
        if len(free) < 2:
            raise InputError(f"{table.name} is not a hierarchy. It needs two columns, parent and child.")
        parent = names.find(free, "parent") or min(free[:2], key=sample.distinct)  # Parents are the ones that recur.
        roles = {parent: "parent", names.find(rest := sample.free_but([parent]), "child") or rest[0]: "child"}
    elif role == "assessors":
        tried, people = sample.having("assessor") or [*sample.named("assessor"), *free[:20]], _assessors(votes)
        ids = [[column] for column in tried] + ([[]] if table.typed else [])
        who = max(ids, key=lambda each: _matches(table, each, people), default=[])
        roles = by_role(about_assessor=free) | roles | by_role(assessor=who)
    else:
        questions = list(dict.fromkeys(name for each in votes for name in each.mapping.questions))
        gold = sample.having("gold") or (_gold_columns(sample, questions) if role == "gold" else sample.named("gold"))
        item = sample.having("item") or _id_columns(sample, gold, votes, is_gold=role == "gold")
        is_several = len(questions) > 1 or any(each.having("question") for each in votes)
        asked = sample.having("question") or [c for c in sample.named("question") if is_several and c not in item][:1]
        rest = sample.free_but(item, gold, asked)
        if role == "gold" and not (gold := gold or rest[-1:]):
            raise InputError(f"{table.name} has no gold. It needs two columns: item and label.")
        others = by_role(ignore=rest) if role == "gold" else other_roles(sample, {*item, *gold, *asked}, ())
        roles = others | roles | by_role(item=item, gold=gold, question=asked)
    return changed(table.mapping, role=role, columns=roles)


def _matches(table: Table, columns: Sequence[str], known: Names) -> float:
    """Returns the number of the table's ids that are among the known ones, as a share of the smaller set."""
    try:
        ids = table.ids(columns).values
    except InputError:
        return 0.0
    return float((locate(known, ids) >= 0).sum()) / max(min(len(ids), len(known)), 1)


def _items(votes: Sequence[Table]) -> Names:
    """Returns an index of the ids of the items in the first few tables of votes."""
    headed = index_of(answer.item for each in votes for answer in each.mapping.answers if answer.item)
    own = [each.ids(each.having("item")).values for each in votes[:20] if each.mapping.layout != "survey"] or [headed]
    return own[0].append(own[1:]).unique()


def _assessors(votes: Sequence[Table]) -> Names:
    """Returns an index of the assessors' names, as text, in the first few tables of votes."""
    found = {name for each in votes for name in (each.mapping.assessor, *(a.assessor for a in each.mapping.answers))}
    found.update(*(t.ids(t.having("assessor")).values.astype("str") for t in votes[:50] if t.having("assessor")))
    return index_of(sorted(found - {""})).astype("str")


def _gold_columns(sample: Sample, questions: Sequence[str]) -> list[str]:
    """Returns the columns of a file of gold that hold the classes: one for each question, or the likeliest."""
    labels = sample.having("label")
    own = [c for c in labels + sample.free if len(questions) > 1 and names.question_in(c, questions)]
    named = labels + sample.named("gold", "label")
    return own or named[:1] or [column for column in sample.free if names.voter_question(column) == ""]


def _id_columns(sample: Sample, gold: Sequence[str], votes: Sequence[Table], *, is_gold: bool) -> list[str]:
    """Returns a list of the columns by which a table beside the votes is joined to their items. It may be empty."""
    table, free = sample.tables[0], sample.free_but(gold)
    same = [names.spelled(free, column) for each in votes[:1] for column in each.having("item")]
    if len(same) > 1 and all(same):
        return list(filter(None, same))
    likely = list(dict.fromkeys([*filter(None, same), *names.find_all(free, "item"), *filter(names.is_id, free)]))
    if len(likely) == 1 or not votes:
        return [column for column in likely if votes or not sample.repeats([column])][:1]
    has_ids = any(each.having("item") or each.mapping.layout == "survey" for each in votes)
    first = free[: min(3, len(free) - (is_gold and not gold))] if has_ids else []
    first = [c for c in first if not sample.repeats([c]) and (is_text(table.frame[c]) or not table.typed)]
    matching = [c for c in dict.fromkeys([*likely, *first]) if _matches(table, [c], _items(votes))]
    return (matching or likely or ([] if table.typed else first))[:1]
