"""Tables of pairs, rankings and best-worst answers, read as comparisons between two options.

The tables hold text, with "" for an empty cell. Their `roles` map each column that has one to a key of `HEADINGS`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.data.comparisons import FIRST, NO_SIDE, ON_LEFT, OUTCOMES, SECOND, TEXTS, TIE, Comparisons
from mlabel_core.data.dataset import UNKNOWN, Dataset, Note, Provenance, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key, folded
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, natural_key

Cells: TypeAlias = "pd.Series[Any]"

_OPTION = "(model|option|system|item|candidate|player|team|design|method|variant|image|stimulus)"
_TEXT = "(text|response|answer|output|completion|conversation|translation|summary)"
_LEFT, _RIGHT = "(left|a|first|1)", "(right|b|second|2)"
# Each role's usual headings, in lower case and without spaces or punctuation.
HEADINGS = {
    "left": f"(left|first|a)({_OPTION}|id)?|{_OPTION}{_LEFT}",
    "right": f"(right|second|b)({_OPTION}|id)?|{_OPTION}{_RIGHT}",
    "winner": "winner|preferred|preference|better|choice|chosen|selected|verdict|outcome|result|vote|label",
    "loser": "loser",
    "left_text": f"{_LEFT}{_TEXT}|{_TEXT}{_LEFT}",
    "right_text": f"{_RIGHT}{_TEXT}|{_TEXT}{_RIGHT}",
    "won": "winner(model)?(a|b|left|right|tie)",
    "ranking": "ranking|order",
    "option": f"{_OPTION}(id|name)?",
    "rank": "rank|place",
    "best": "(best|most)(item|option)?",
    "worst": "(worst|least)(item|option)?",
    "shown": rf"{_OPTION}(\d+|[a-z])|shown",
    "assessor": "(assessor|annotator|worker|judge|rater|voter|user|respondent|participant|evaluator|coder)(id|name)?",
    "prompt": "(prompt|question|query|topic)(id)?|instruction|(source|segment)id",
    "screen": "(screen|task|set|trial|tuple)(id)?|turn",
    "question": "criterion|aspect|dimension",
}
_OUTCOMES = {
    FIRST: f"(winner)?({_OPTION}|{_TEXT})?({_LEFT}|l)(wins|won|(is)?better)?",
    SECOND: f"(winner)?({_OPTION}|{_TEXT})?({_RIGHT}|r)(wins|won|(is)?better)?",
    TIE: "(winner)?(tied?|draw|equal|same|both|neither|nopreference)(both)?(are)?(bad|good)?",
}


def comparison_roles(frame: pd.DataFrame) -> dict[str, str] | None:
    """Returns the role of each column that has one, if the headings and cells are those of comparisons."""

    def headed(role: str) -> list[str]:
        found = [name for name in frame if re.fullmatch(HEADINGS[role], _bare(name))]
        if role == "winner" and headed("left") and headed("right"):
            sample = frame.head(500).rename(columns={headed("left")[0]: "left", headed("right")[0]: "right"})
            found = [name for name in found if _is_winner(sample, sample[name])]
        return found if role in ("shown", "won") else sorted(found, key=lambda name: _bare(name)[-2:] != "id")[:1]

    def cells(role: str) -> Cells:
        return frame[headed(role)[0]].head(500)

    forms: dict[str, Callable[[], Any]] = {
        "best worst shown": lambda: frame[headed("shown")].head(500).eq(cells("best"), axis=0).any(axis=None),
        "left right winner": lambda: len(headed("shown")) <= 2,
        "left right won": lambda: len(headed("won")) > 1,
        "winner loser": lambda: True,
        "ranking": lambda: cells("ranking").str.contains(r"^[^<]+>.").mean() > 0.5,
        "option rank": lambda: "option" in map(_bare, frame) or (headed("prompt") and headed("assessor")),
    }
    for form, fits in forms.items():
        if all(map(headed, form.split())) and fits():
            roles = [*form.split(), "assessor", "prompt", "screen", "question"]
            roles += ["left_text", "right_text"] if "left" in roles else []
            return {name: role for role in roles for name in headed(role)}
    return None


def comparisons_datasets(tables: Sequence[tuple[str, str, pd.DataFrame, Mapping[str, str], str]]) -> dict[str, Dataset]:
    """Returns a Dataset for each question. A table is (name, file's role, cells, roles, assessor if no column says).

    A table without roles has a row for each option: its features or, in a file of gold, its true score.
    """
    parts = [_pairs(name, frame, roles, owner) for name, _, frame, roles, owner in tables if roles]
    rows = pd.concat(parts, keys=range(len(parts)), names=["table", "row"]).reset_index()
    rows["ranking"], name = rows.groupby(["table", "row"]).ngroup(), next(table[0] for table in tables if table[3])
    rows = rows.reindex(columns=rows.columns.union(["prompt", "question", "left_text", "right_text"]), fill_value="")
    rows = rows.fillna("")
    beside = [(role == "gold", _by_option(name, frame)) for name, role, frame, roles, _ in tables if not roles]
    features, gold = ([table for is_gold, table in beside if is_gold == wanted] for wanted in (False, True))
    codes, options = _numbered(pd.concat([rows["left"], rows["right"], *(each.index.to_series() for each in features)]))
    rows["left"], rows["right"] = codes[: 2 * len(rows)].reshape(2, -1)
    usable = (rows["outcome"] >= 0) & (rows["left"] != rows["right"]) & (rows[["left", "right"]].min(axis=1) >= 0)
    if not usable.any():
        raise InputError(f"{name} has no row with two different options and a winner.")
    skipped = f"Skipped {counted((~usable).sum(), 'row')} without two different options and a winner."
    origin = Provenance(name, "comparisons", notes=() if usable.all() else (Note("comparisons-skipped", skipped),))
    rows, keys = rows[usable], options.map(class_key)
    features, gold = (
        [each.groupby(class_key).first().reindex(keys).set_axis(options) for each in some] for some in (features, gold)
    )
    if gold and gold[0].select_dtypes("number").shape[1] != 1:
        raise InputError("The gold of comparisons needs two columns: the option, and its true score as a number.")
    scores = gold[0].select_dtypes("number").to_numpy(float)[:, 0] if gold else None
    facts = pd.concat(features, axis=1) if features else None, scores
    question, names = _numbered(rows["question"])
    asked = {str(each): rows[question == at] for at, each in [*enumerate(names), (-1, "")] if (question == at).any()}
    return {each: _dataset(part, options, facts, origin, each) for each, part in asked.items()}


def _dataset(rows: pd.DataFrame, options: "pd.Index[Any]", facts: Any, origin: Provenance, question: str) -> Dataset:
    """Returns the Dataset whose items are the pairs, each with its options in the order of `options`."""
    left, right, outcome = (rows[name].to_numpy(np.int64) for name in ("left", "right", "outcome"))
    swapped, (prompt, prompts) = left > right, _numbered(rows["prompt"])
    texts = rows["left_text"].mask(swapped, rows["right_text"]), rows["right_text"].mask(swapped, rows["left_text"])
    pairs = pd.DataFrame(
        {"at": prompt, "first": np.minimum(left, right), "second": np.maximum(left, right)}, rows.index
    )
    pairs = pairs.assign(prompt=rows["prompt"], **dict(zip(TEXTS, texts, strict=True)))
    item = pairs.groupby(["at", "first", "second", *TEXTS], sort=False).ngroup().to_numpy()
    pairs = pairs[~pd.Series(item).duplicated().to_numpy()]
    at, first, second = (pairs[name].to_numpy() for name in ("at", "first", "second"))
    content = pairs.drop(columns="at").assign(first=options[first], second=options[second])
    ids = (content["prompt"].str[:40] + ": ").str.removeprefix(": ") + content["first"] + " vs " + content["second"]
    repeat = ids.groupby(ids).cumcount()
    items = pd.Index(ids.mask(repeat > 0, ids + " (" + (repeat + 1).astype(str) + ")"), name="item")
    lengths = np.column_stack([pairs[name].str.len().replace(0, np.nan) for name in TEXTS])
    assessor, assessors = _numbered(rows["assessor"].replace("", "(unnamed)"))
    is_named, screen = (rows["assessor"] != "").any(), rows["ranking"].to_numpy()
    choice = np.where(swapped & (outcome != TIE), FIRST + SECOND - outcome, outcome)
    side, screens = (
        np.where(swapped, -1, 1) * rows["side"].to_numpy(),
        screen if np.bincount(screen).max() > 1 else None,
    )
    votes = Votes(item, assessor if is_named else None, choice, np.ones(len(rows)), side=side, screen=screens)
    comparisons = Comparisons(
        options, first, second, at + 1 if len(prompts) else None, None if np.isnan(lengths).all() else lengths, *facts
    )
    content, gold = content.loc[:, (content != "").any()].set_axis(items), np.full(len(items), UNKNOWN)
    data = items, pd.Index(OUTCOMES), assessors if is_named else None, votes, content[[]], content, gold, origin
    return Dataset(*data, question=question, comparisons=comparisons)


def _pairs(name: str, frame: pd.DataFrame, roles: Mapping[str, str], owner: str) -> pd.DataFrame:
    """Returns a row for each comparison, with its `left`, `right`, `outcome` and `side`. A ranking's share an index."""
    several = frame[[column for column, role in roles.items() if role in ("shown", "won")]].reset_index(drop=True)
    rows = frame[list(roles)].drop(columns=several.columns).rename(columns=roles).reset_index(drop=True)
    rows["assessor"] = rows.get("assessor", owner)
    if "loser" in rows:
        return rows.assign(left=rows["winner"], right=rows["loser"], outcome=FIRST, side=NO_SIDE)
    if "left" in rows:
        winner = rows["winner"] if "winner" in rows else _marked(several)
        outcome = _outcomes(rows, winner)
        if len(unknown := np.flatnonzero((outcome < 0) & (winner != ""))):
            pair = list(rows.loc[unknown[0], ["left", "right"]])
            raise InputError(
                f'In {name}, the winner "{winner[unknown[0]]}" of {listed(pair)} '
                f"is not understood ({counted(len(unknown), 'such row')}). Write left, right, tie or the option's name."
            )
        return rows.assign(outcome=outcome, side=ON_LEFT)
    if "ranking" in rows:
        tiers = rows.pop("ranking").str.split(">").explode().to_frame("option")
        tiers = tiers.assign(rank=tiers.groupby(level=0).cumcount(), option=tiers["option"].str.split("="))
        ranked = tiers.explode("option")
    elif "best" in rows:
        ranked = several.stack().droplevel(1).to_frame("option")
        keys, ends = _keys(ranked["option"]), rows.loc[ranked.index]
        ranked["rank"] = (keys == _keys(ends["worst"])).astype(int) - (keys == _keys(ends["best"]))
    else:
        screens = [each for each in ("assessor", "prompt", "screen", "question") if each in rows]
        rows.index = pd.Index(rows.groupby(screens).ngroup())
        ranked = rows[["option"]].assign(rank=pd.to_numeric(rows["rank"].str.replace(",", "."), errors="coerce"))
        if (bad := ranked["rank"].isna() & (rows["rank"] != "")).any():
            raise InputError(
                f'In {name}, the rank "{rows["rank"][bad].iloc[0]}" is not a number. Write 1 for the best.'
            )
    ranked = ranked.assign(option=ranked["option"].str.strip()).query("option != ''").dropna().reset_index(names="on")
    if (twice := ranked.duplicated(["on", "option"])).any():
        option = ranked["option"][twice].iloc[0]
        raise InputError(
            f'In {name}, one ranking has "{option}" twice. Give each ranking its own row, prompt or screen.'
        )
    both = ranked.reset_index().merge(ranked.reset_index(), on="on").query("index_x < index_y").set_index("on")
    if "best" in rows:  # Best and worst say nothing of the options between them.
        both = both[both["rank_x"] != both["rank_y"]]
    outcome = np.select([both["rank_x"] < both["rank_y"], both["rank_x"] > both["rank_y"]], [FIRST, SECOND], TIE)
    about = rows[~rows.index.duplicated()].loc[both.index]
    return about.assign(left=both["option_x"].array, right=both["option_y"].array, outcome=outcome, side=NO_SIDE)


def _by_option(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Returns the table indexed by option, with numbers as floats and repeated words as categories."""
    key = next((each for each in frame if re.fullmatch(f"{HEADINGS['option']}|id|name", _bare(each))), None)
    if key is None:
        raise InputError(f'{name} holds no comparisons. If it describes the options, head their names "option".')
    table = frame.set_index(key).replace("", np.nan)
    for column, cells in table.items():
        if (numbers := pd.to_numeric(cells.str.replace(",", "."), errors="coerce")).count() == cells.count():
            table[column] = numbers.astype(float)
        elif cells.nunique() <= len(cells) / 2:
            table[column] = cells.astype("category")
    return table


def _outcomes(rows: pd.DataFrame, winner: Cells) -> Ints:
    """Returns each row's FIRST for left, SECOND or TIE, or −1. Winners are all read as names, or all as sides."""

    def as_side(cell: str) -> int:
        return next((at for at, words in _OUTCOMES.items() if re.fullmatch(words, _bare(class_key(cell)))), -1)

    cells, spellings = pd.factorize(winner)
    sides, keys = np.array([-1 if each[:1] == "-" else as_side(each) for each in spellings], int)[cells], _keys(winner)
    is_named = [(keys == _keys(rows[side])) & (keys != "") for side in ("left", "right")]
    names = np.select([*is_named, sides == TIE], [FIRST, SECOND, TIE], -1)
    return names if (names >= 0).sum() >= (sides >= 0).sum() else sides


def _is_winner(rows: pd.DataFrame, cells: Cells) -> bool:
    """Returns whether a column holds winners. Any heading but "winner" must be borne out by nearly every cell."""
    understood = (_outcomes(rows, cells) >= 0).sum()
    return _bare(cells.name) == "winner" or bool(understood > 0.9 * (cells != "").sum() and cells.nunique() > 1)


def _marked(flags: pd.DataFrame) -> Cells:
    """Returns the heading of each row's one ticked column, or ""."""
    ticked = pd.DataFrame({name: np.isin(_keys(cells), ("1", "true", "yes")) for name, cells in flags.items()})
    return ticked.idxmax(axis=1).where(ticked.sum(axis=1) == 1, "")


def _keys(cells: Cells) -> Any:
    """Returns each cell's folded name."""
    codes, spellings = pd.factorize(cells)
    return np.array([class_key(each) for each in spellings], object)[codes]


def _numbered(cells: Cells) -> tuple[Ints, "pd.Index[Any]"]:
    """Returns each cell's position among the sorted names, or −1 if it is empty, and the names as first spelled."""
    codes, spellings = pd.factorize(cells)
    names = {class_key(each): each.strip() for each in spellings[::-1] if each.strip()}
    order = pd.Index(sorted(names, key=natural_key))
    return order.get_indexer(spellings.map(class_key))[codes], pd.Index([names[key] for key in order], dtype=str)


def _bare(heading: object) -> str:
    return re.sub(r"[\W_]", "", folded(heading))
