"""Superclasses, each of which stands for its leaves."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.apply.classes import Vocabulary
from mlabel_core.reading.table import Table
from mlabel_core.support.wording import counted, listed


def leaves_of(keys: Iterable[str], tables: Sequence[Table], vocabulary: Vocabulary) -> dict[str, frozenset[str]]:
    """Returns the leaves that each class and superclass stands for. The votes and the gold use `keys`."""
    keys, separator = list(keys), vocabulary.options.class_separator
    if tables:
        file, children = tables[0].name, _from_tables(tables, vocabulary)
    else:
        file, children = vocabulary.file, _from_paths(keys, separator or "", vocabulary.file)
    limits.check(len(children), 2 * limits.CLASSES, file, "classes and superclasses", "Use a coarser hierarchy.")
    leaves: dict[str, frozenset[str]] = {}
    depths: dict[str, int] = {}
    try:
        for key in TopologicalSorter(children).static_order():
            depths[key] = 1 + max((depths[child] for child in children[key]), default=0)
            limits.check(depths[key], limits.HIERARCHY_DEPTH, file, "levels of classes", "Use a flatter hierarchy.")
            leaves[key] = frozenset().union(*(leaves[child] for child in children[key])) or frozenset([key])
    except CycleError as error:
        circle = " → ".join(f'"{vocabulary.name(key)}"' for key in reversed(error.args[1][:20]))
        raise InputError(f"{file} has a cycle: {circle}. No class can be its own ancestor: remove one row.") from error
    if separator:
        leaves |= _short_forms(keys, children, leaves, separator, bool(tables))
    return leaves


def refuse_unknown(keys: Iterable[str], known: Iterable[str], file: str, vocabulary: Vocabulary) -> None:
    """Raises an InputError if the votes name a class that the hierarchy lacks."""
    if unknown := [vocabulary.name(key) for key in sorted(set(keys).difference(known))]:
        raise InputError(
            f"The votes name {counted(len(unknown), 'unknown class', 'unknown classes')}, {listed(unknown)}, which the "
            f"hierarchy in {file} lacks. Add a row for each (leave the parent empty for none), or rename it (--rename)."
        )


def _from_tables(tables: Sequence[Table], vocabulary: Vocabulary) -> dict[str, set[str]]:
    """Returns, for each class's key, the set of its children's keys, which is empty for a leaf."""
    children: dict[str, set[str]] = {}
    for table in tables:
        for pair in table.frame[table.having("parent") + table.having("child")].itertuples(index=False):
            parent, child = map(vocabulary.learn, pair)
            for key in filter(None, (parent, child)):
                children.setdefault(key, set())
            if parent and child:
                children[parent].add(child)
    return children


def _from_paths(keys: list[str], separator: str, file: str) -> dict[str, set[str]]:
    """Returns the children of each class, from labels such as animal/cat."""
    children: defaultdict[str, set[str]] = defaultdict(set)
    for key in keys:
        limits.check(key.count(separator), limits.HIERARCHY_DEPTH, file, "levels of classes", "Check the separator.")
        children.setdefault(key, set())
        while (parent := key.rpartition(separator)[0]) and key not in children[parent]:
            children[parent].add(key)
            key = parent
    return dict(children)


def _short_forms(
    keys: list[str], children: dict[str, set[str]], leaves: dict[str, frozenset[str]], separator: str, by_table: bool
) -> dict[str, frozenset[str]]:
    """Lets "cat" and "animal/cat" mean the same, where only one class ends so."""
    if by_table:
        ends = {key: key.rpartition(separator)[2] for key in keys if key not in leaves}
        return {key: leaves[end] for key, end in ends.items() if end in leaves}
    paths = defaultdict(list)
    for key in leaves:
        if separator in key:
            paths[key.rpartition(separator)[2]].append(key)
    return {key: leaves[paths[key][0]] for key in keys if len(paths.get(key, ())) == 1 and not children[key]}
