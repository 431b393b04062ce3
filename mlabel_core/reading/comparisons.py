"""Tables of pairs, rankings and best-worst answers, read as comparisons between two options."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.data.comparisons import FIRST, NO_SIDE, ON_LEFT, OUTCOMES, SECOND, TEXTS, TIE, Comparisons
from mlabel_core.data.dataset import UNKNOWN, Dataset, Names, Note, Provenance, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import Cells, as_text, encode, lookup, text_table
from mlabel_core.reading.columns import names
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, natural_key

MOST_PAIRS = 5_000_000

_OPTION = "(model|option|system|item|candidate|player|team|design|method|variant|image|stimulus)"
_TEXT = "(text|response|answer|output|completion|conversation|translation|summary)"
_LEFT, _RIGHT = "(left|a|first|1)", "(right|b|second|2)"
# Each role's usual headings, in lower case and without spaces or punctuation.
_HEADINGS = {
    "left": f"(left|first|a)({_OPTION}|id)?|{_OPTION}{_LEFT}",
    "right": f"(right|second|b)({_OPTION}|id)?|{_OPTION}{_RIGHT}",
    "winner": "winner|preferred|preference|better|choice|chosen|selected|verdict|outcome|result|vote|label|pairwise|pw",
    "loser": "loser",
    "left_text": f"{_LEFT}{_TEXT}|{_TEXT}{_LEFT}",
    "right_text": f"{_RIGHT}{_TEXT}|{_TEXT}{_RIGHT}",
    "won": "winner(model)?(a|b|left|right|tie)",
    "ranking": "ranking|order",
    "option": f"{_OPTION}(id|name)?",
    "rank": "rank|place",
    "best": "(best|most)(item|option)?",
    "worst": "(worst|least)(item|option)?",
    "shown": rf"{_OPTION}(\d+|[a-z])",
    "assessor": "(assessor|annotator|worker|judge|rater|voter|user|respondent|participant|evaluator|coder)(id|name)?",
    "prompt": "(prompt|question|query|topic)(id)?|instruction|(source|segment|seg)id",
    "screen": "(screen|task|set|trial|tuple|example|sample|instance|doc|document|sentence|input|item)(id)?|id",
    "turn": "turn",
    "count": "count|n|frequency|times|votes|(n|num)votes",
    "question": "criterion|aspect|dimension|question",
}
_FORMS = "left right winner", "left right won", "winner loser", "ranking", "best worst shown", "option rank"
_OPTIONAL = "prompt", "screen", "turn", "question", "left_text", "right_text"
_OUTCOMES = {
    FIRST: f"(winner)?({_OPTION}|{_TEXT})?({_LEFT}|l)(wins|won|(is)?better)?",
    SECOND: f"(winner)?({_OPTION}|{_TEXT})?({_RIGHT}|r)(wins|won|(is)?better)?",
    TIE: "(winner)?(tied?|draw|equal|same|both|neither|nopreference)(both)?(are)?(bad|good)?",
}


def comparison_roles(frame: pd.DataFrame, stated: Mapping[str, str]) -> dict[str, str]:
    """Returns a dict of each column's role if the headings and cells are those of comparisons, or else an empty one.

    The columns in `stated` have the roles that the user gave them, whatever their headings.
    """
    if frame.shape[1] < 4 and names.find(frame.columns, "item") and names.find(frame.columns, "label"):
        return {}
    columns = sorted(frame.columns, key=lambda name: not names.key(name).endswith("id"))
    headed = {role: [c for c in columns if re.fullmatch(words, names.key(c))] for role, words in _HEADINGS.items()}
    headed |= {role: [name for name in stated if stated[name] == role] for role in stated.values()}
    top = _votes_as_text(frame.head(500))
    # A column headed "question" holds a few criteria, such as "fluency", or else the prompts.
    is_criteria = "question" in map(names.key, headed["question"][:1]) and _is_criteria(frame[headed["question"][0]])
    other = "prompt" if is_criteria else "question"
    headed[other] = [name for name in headed[other] if names.key(name) != "question"]
    if not (headed["left"] and headed["right"]) and (twins := _recurring_twins(top, headed["winner"])):
        headed["left"], headed["right"] = twins[:1], twins[1:]
    sides = headed["left"][:1] + headed["right"][:1]
    winners = [name for name in headed["winner"] if name in stated or _is_winner(top[sides], top[name])]
    if headed["best"] and headed["worst"] and top[headed["shown"]].eq(top[headed["best"][0]], axis=0).any(axis=None):
        form = ["best", "worst", "shown"]
    elif len(sides) == 2 and len(headed["shown"]) <= 2 and (winners or len(headed["won"]) > 1):
        form = ["left_text", "right_text", "left", "right", "winner" if winners else "won"]
        headed["winner"] = winners
    elif headed["winner"] and headed["loser"]:
        form = ["winner", "loser"]
    elif headed["ranking"] and top[headed["ranking"][0]].str.contains(r"^[^<]+>.").mean() > 0.5:
        form = ["ranking"]
    elif headed["option"] and headed["rank"] and (headed["assessor"] or headed["screen"] or headed["prompt"]):
        # A table of ranks may call either its options or its screens "items".
        headed["option"].sort(key=lambda name: name in headed["screen"])
        headed["screen"] = [name for name in headed["screen"] if name != headed["option"][0]]
        form = ["option", "rank", "screen"]
    else:
        return {}
    if "left" in form and not headed["prompt"]:
        # An id stands for a prompt, unless it only numbers the rows or the pairs.
        whole = _votes_as_text(frame)
        ids = [name for name in headed["screen"] if whole[name].duplicated().any()]
        headed["prompt"] = [name for name in ids if whole[[name, *sides]].drop_duplicates().duplicated(sides).any()]
    form += ["assessor", "prompt", "turn", "question", "count"]
    return {name: role for role in form for name in headed[role][: None if role in ("shown", "won") else 1]}


def comparisons_datasets(tables: Sequence[Table]) -> list[Dataset]:
    """Returns a list with a Dataset of comparisons for each question in the tables.

    A table without roles has a row for each option: its features or, in a file of gold, its true score. One of
    facts about the assessors starts with their names.
    """
    voting = [table for table in tables if table.mapping.columns]
    parts = [_pairs(table, table.export.origin.owner if len(voting) > 1 else "") for table in voting]
    rows = pd.concat(parts, keys=range(len(parts)), names=["@table", "@row"]).reset_index().fillna("")
    rows = rows[~rows["assessor"].isin(voting[0].export.options.unwanted(rows["assessor"].unique()))]
    people = [text_table(table.frame) for table in tables if table not in voting and table.role == "assessors"]
    facts = people[-1].set_index(people[-1].columns[0]) if people else None
    beside = {table: _by_option(table, rows) for table in tables if table not in voting and table.role != "assessors"}
    described = [own.index.to_series() for table, own in beside.items() if table.role != "gold"]
    codes, options = _numbered(pd.concat([rows["left"], rows["right"], *described]))
    rows["left"], rows["right"] = codes[: 2 * len(rows)].reshape(2, -1)
    usable = (rows[["left", "right", "outcome"]] >= 0).all(axis=1) & (rows["left"] != rows["right"])
    if not usable.any():
        raise InputError(f"{voting[0].name} has no row with two different options and a winner.")
    skipped = f"Skipped {counted((~usable).sum(), 'row')} without two different options and a winner."
    notes = () if usable.all() else (Note("comparisons-skipped", skipped),)
    origin = Provenance(voting[0].name, "comparisons", notes=notes)
    about = _described(options, beside)
    rows = rows[usable]
    question, asked = _numbered(rows["question"])
    found = {"" if at < 0 else asked[at]: _dataset(rows[question == at], about) for at in np.unique(question)}
    return [replace(data, origin=origin, question=name, assessor_facts=facts) for name, data in found.items()]


def _described(options: Names, beside: dict[Table, pd.DataFrame]) -> Comparisons:
    """Returns Comparisons that have no pairs yet: only the options, with the features and gold in the tables beside."""
    about = Comparisons(options, np.zeros(0, int), np.zeros(0, int))
    for table, own in beside.items():
        own = own.groupby(class_key).first().reindex(options.map(class_key)).set_axis(options)
        if table.role != "gold":
            features = own if about.features is None else about.features.combine_first(own).loc[options]
            about = replace(about, features=features)
        elif (numbers := own.select_dtypes("number")).shape[1] == 1:
            about = replace(about, gold=numbers.to_numpy(float)[:, 0])
        else:
            raise InputError("The gold of comparisons needs two columns: the option, and its true score as a number.")
    return about


def _dataset(rows: pd.DataFrame, about: Comparisons) -> Dataset:
    """Returns the Dataset whose items are the pairs, each with its two options in the order of `about.options`."""
    left, right, outcome, side = (rows[name].to_numpy(np.int64) for name in ("left", "right", "outcome", "side"))
    prompt, prompts = _numbered(rows["prompt"])
    swapped = left > right
    first, second = np.minimum(left, right), np.maximum(left, right)
    texts = rows["left_text"].mask(swapped, rows["right_text"]), rows["right_text"].mask(swapped, rows["left_text"])
    item = rows.groupby([prompt, rows["turn"], first, second, *texts], sort=False).ngroup().to_numpy()
    once = np.unique(item, return_index=True)[1]
    first, second, prompt = first[once], second[once], prompt[once]

    cells = {"first": about.options[first], "second": about.options[second], "prompt": rows["prompt"].array[once]}
    content = pd.DataFrame(cells | {name: text.array[once] for name, text in zip(TEXTS, texts, strict=True)})
    ids = (content["prompt"].str[:40] + ": ").str.removeprefix(": ") + content["first"] + " vs " + content["second"]
    repeat = ids.groupby(ids).cumcount() + 1
    items = pd.Index(ids.mask(repeat > 1, ids + " (" + repeat.astype(str) + ")"), name="item")
    lengths = content[list(TEXTS)].map(len).replace(0, np.nan).to_numpy(float) if any(map(any, texts)) else None
    for name, own in rows.filter(regex="^:(?!(first|second|item)$)").items():
        if (own == own.array[once][item]).all():
            content[str(name)[1:]] = own.array[once]
    content = content.loc[:, (content != "").any()].set_axis(items)

    choice = np.where(swapped & (outcome != TIE), FIRST + SECOND - outcome, outcome)
    who, assessors = _numbered(rows["assessor"].replace("", "unnamed")) if rows["assessor"].any() else (None, None)
    screen = rows.groupby(["@table", "@row"]).ngroup().to_numpy() if not side.all() else None
    screen = None if screen is None or screen.max() + 1 == len(rows) else screen
    votes = Votes(item, who, choice, np.ones(len(rows)), side=np.where(swapped, -side, side), screen=screen)
    pairs = replace(about, first=first, second=second, prompt=prompt + 1 if len(prompts) else None, lengths=lengths)
    data = Dataset(items, pd.Index(OUTCOMES), assessors, votes, content[[]], content, np.full(len(items), UNKNOWN))
    return replace(data, comparisons=pairs)


def _pairs(table: Table, owner: str) -> pd.DataFrame:
    """Returns a DataFrame with a row for each comparison, with its `left`, `right`, `outcome` and `side`.

    The pairs from one ranking share an index. A column without a role keeps its name, after a colon. `owner` is the
    assessor if no column names one.
    """
    name = table.name
    frame = _votes_as_text(table.frame)
    roles = table.mapping.columns
    several = frame[[column for column, role in roles.items() if role in ("shown", "won")]]
    rows = frame.drop(columns=several.columns).rename(columns=lambda column: roles.get(column, f":{column}"))
    if rows.columns.has_duplicates or not any(set(form.split()) <= set(roles.values()) for form in _FORMS):
        raise InputError(f"In {name}, comparisons need one column each for the roles left, right and winner.")
    if "count" in rows and "option" not in rows:
        counts = table.numbers(rows["count"])
        if not ((counts >= 0) & (counts % 1 == 0)).all() or counts.sum() > MOST_PAIRS:
            raise InputError(f"In {name}, the counts must be whole numbers that add up to at most {MOST_PAIRS:,}.")
        times = counts.to_numpy(np.int64)
        rows, several = (each.loc[each.index.repeat(times)].reset_index(drop=True) for each in (rows, several))
    rows = rows.assign(**{role: rows.get(role, "") for role in _OPTIONAL}, assessor=rows.get("assessor", owner))
    if "loser" in rows:
        return rows.assign(left=rows["winner"], right=rows["loser"], outcome=FIRST, side=NO_SIDE)
    if "left" in rows:
        ticked = several.isin(["1", "1.0", "true", "True", "TRUE"])
        winner = rows["winner"] if "winner" in rows else ticked.idxmax(axis=1).where(ticked.sum(axis=1) == 1, "")
        outcome = _outcomes(rows[["left", "right"]], winner)
        if len(unknown := rows[(outcome < 0) & (winner != "")]):
            place = f'{name}, the winner of "{unknown["left"].iloc[0]}" and "{unknown["right"].iloc[0]}"'
            raise InputError(f'In {place} is "{winner[unknown.index[0]]}". Write left, right, tie or one of the two.')
        return rows.assign(outcome=outcome, side=ON_LEFT)
    return _ranked_pairs(table, rows, several)


def _ranked_pairs(table: Table, rows: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
    """Returns a DataFrame with a row for each pair of options in the rankings, ranks or best-worst answers."""
    name = table.name
    if "ranking" in rows:
        tiers = rows["ranking"].str.split(">").explode()
        ranks = tiers.groupby(level=0).cumcount()
        ranked = tiers.str.split("=").to_frame("option").assign(rank=ranks).explode("option")
    elif "best" in rows:
        ranked = shown.melt(value_name="option", ignore_index=False)[["option"]]
        keys, ends = _keys(ranked["option"]), rows.loc[ranked.index]
        ranked["rank"] = (keys == _keys(ends["worst"])).astype(int) - (keys == _keys(ends["best"]))
    else:
        rows = rows.set_index(rows.groupby(["assessor", *_OPTIONAL]).ngroup())
        ranked = rows[["option"]].assign(rank=table.numbers(rows["rank"]))
        if len(bad := rows["rank"][ranked["rank"].isna() & (rows["rank"] != "")]):
            raise InputError(f'In {name}, the rank "{bad.iloc[0]}" is not a number. Write 1 for the best.')
    ranked = ranked[ranked["option"].str.strip() != ""].dropna().reset_index(names="on").reset_index()
    if len(twice := ranked["option"][ranked.assign(key=_keys(ranked["option"])).duplicated(["on", "key"])]):
        raise InputError(f'In {name}, a ranking has "{twice.iloc[0]}" twice. Number the rankings in a column "screen".')
    if (ranked["on"].value_counts() ** 2).sum() > 2 * MOST_PAIRS:
        raise InputError(f"The rankings in {name} make over {MOST_PAIRS:,} pairs. Keep fewer options in each.")
    both = ranked.merge(ranked, on="on").query("index_x < index_y").set_index("on")
    if "best" in rows:  # Best and worst say nothing of the options between them.
        both = both[both["rank_x"] != both["rank_y"]]
    outcome = np.select([both["rank_x"] < both["rank_y"], both["rank_x"] > both["rank_y"]], [FIRST, SECOND], TIE)
    about = rows[~rows.index.duplicated()].loc[both.index]
    return about.assign(left=both["option_x"].array, right=both["option_y"].array, outcome=outcome, side=NO_SIDE)


def _votes_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Returns a DataFrame of the votes as text, with the item's cells in every row. Tools export those only once."""
    frame = text_table(frame)
    if not {"item", "label"} <= set(frame):
        return frame
    votes = frame.filter(["assessor", "question", "label"])
    cells = frame.drop(columns=votes.columns).replace("", None)
    cells = cells.fillna(cells.groupby(frame["item"]).transform("first")).fillna("")
    return votes.join(cells)[votes.ne("").any(axis=1)]


def _by_option(beside: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """Returns a DataFrame indexed by option, with numbers as floats and repeated words as categories."""
    frame = text_table(beside.frame)
    headings = f"{_HEADINGS['option']}|id|name"
    key = next((column for column in frame.columns if re.fullmatch(headings, names.key(column))), None)
    if key is None or not set(_keys(frame[key])) & {*_keys(rows["left"]), *_keys(rows["right"])}:
        raise InputError(f'{beside.name} holds no comparisons, and no column "option" that names a compared option.')
    table = frame.set_index(key).replace("", None)
    for column, cells in table.items():
        if (numbers := beside.numbers(cells)).count() == cells.count():
            table[column] = numbers
        elif cells.nunique() <= len(cells) / 2:
            table[column] = cells.astype("category")
    return table


def _outcomes(options: pd.DataFrame, winner: Cells) -> Ints:
    """Returns, for each row, FIRST if the left option won, SECOND, TIE, or −1 if the winner is not understood.

    The winners are all read as the options' names, or all as sides.
    """

    def as_side(key: str) -> int:
        """Returns the outcome that this word for a side or a tie stands for, or −1."""
        found = (outcome for outcome, words in _OUTCOMES.items() if re.fullmatch(words, names.key(key)))
        return -1 if key.startswith("-") else next(found, -1)

    codes, spellings = pd.factorize(keys := _keys(winner))
    sides = np.array([*map(as_side, spellings)], int)[codes]
    is_named = [(keys == _keys(cells)) & (keys != "") for _, cells in options.items()]
    by_name = np.select([*is_named, sides == TIE], [FIRST, SECOND, TIE], -1)
    return by_name if (by_name >= 0).sum() >= (sides >= 0).sum() else sides


def _is_winner(options: pd.DataFrame, cells: Cells) -> bool:
    """Returns whether a column holds winners. Any heading but "winner" must be borne out by the cells.

    Two assessors' columns beside a consensus label also hold the "winner", but then the two are often the same.
    """
    if options.shape[1] < 2:
        return False
    outcomes = _outcomes(options, cells)
    heading = names.key(str(cells.name))
    is_understood = (outcomes >= 0).sum() > 0.9 * (cells != "").sum() and np.isin(outcomes, [FIRST, SECOND]).any()
    could_be_classes = cells.isin(["", "0", "1", "2"]).all() or len(names.key(options.columns[0])) == 1
    if heading in ("label", "outcome", "result", "vote") and could_be_classes:
        return False
    return heading == "winner" or bool(is_understood and (options.nunique(axis=1) == 2).mean() > 0.9)


def _is_criteria(cells: Cells) -> bool:
    """Returns whether the cells are a few names of a word or two, such as "fluency"."""
    values = encode(cells).values
    return len(values) <= 10 and bool(as_text(values).str.fullmatch(r"[^\d\s?]* ?[^\d\s?]*").all())


def _recurring_twins(top: pd.DataFrame, winners: list[str]) -> list[str]:
    """Returns the names of two columns such as "text1" and "text2" that hold the options, or an empty list.

    They do if "left" or "right" wins, and their cells recur in several pairs.
    """
    if not any(top[name].str.lower().isin(["left", "right"]).mean() > 0.3 for name in winners):
        return []
    lefts = {re.sub(f"{_LEFT}$", "", names.key(name)): name for name in top.columns}
    rights = {re.sub(f"{_RIGHT}$", "", names.key(name)): name for name in top.columns}
    twins = [[left, rights[stem]] for stem, left in lefts.items() if rights.get(stem, left) != left]
    return next((each for each in twins if top[each].drop_duplicates().stack().duplicated().mean() > 0.2), [])


def _keys(cells: Cells) -> Names:
    """Returns an index with each cell's text normalized, so that two spellings of an option compare as equal."""
    codes, spellings = pd.factorize(cells)
    return spellings.map(class_key)[codes]


def _numbered(cells: Cells) -> tuple[Ints, Names]:
    """Returns a pair: each cell's position among the sorted names, or −1 if it is empty, and their usual spellings."""
    coded = encode(cells).merged(class_key, commonest=True)
    order = pd.Index(sorted(coded.values, key=lambda name: natural_key(class_key(name))), dtype=str)
    return lookup(order.get_indexer(coded.values), coded.codes), order.str.strip()
