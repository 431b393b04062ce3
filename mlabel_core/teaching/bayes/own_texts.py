"""A filter trained on a table of the learner's own labelled texts."""

import re

import numpy as np
import pandas as pd
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from mlabel_core.data.errors import InputError
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.text import decode
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.reader import labelled_columns, read_table
from mlabel_core.support.wording import counted, listed
from mlabel_core.support.words import bag_of_words
from mlabel_core.teaching.bayes.spam import train
from mlabel_core.teaching.experiments.labelled import describe_classes, read_classes

MOST_CHARACTERS = 20_000_000
MOST_COUNTS = 20_000_000
FOLDS = 5

_SEPARATORS = {"tab": "\t", "comma": "[,，、،]", "semicolon": "[;；]", "colon": "[:：]"}


class OwnTexts:
    """The texts and classes in two columns of a learner's table, which is called `name`, and their `trained` filter.

    Attributes:
        bags, labels: each usable text's words, and its class.
        skipped: the number of rows that are not used.
        tally, doubt: text that lists the classes with their sizes, and that says what may be misread.
    """

    def __init__(self, table: pd.DataFrame, text: str, label: str, name: str) -> None:
        if text == label:
            raise InputError("The text and the class are the same column. Choose another for one of them.")
        texts = table[text].fillna("").astype(str).str.strip()
        if texts.str.len().sum() > MOST_CHARACTERS:
            raise InputError(f"{name} has more than {MOST_CHARACTERS:,} characters of text. Keep fewer rows.")
        bags = [bag_of_words(each) for each in texts]
        labels = read_classes(table[label])[0].reset_index(drop=True)
        labels = labels[[bool(bag) for bag in bags]].dropna()
        where, sizes = f'the column "{label}" of {name}', labels.value_counts()
        if len(sizes) < 2:
            found = f"only {listed(list(sizes.index))}" if len(sizes) else "none"
            raise InputError(f"A filter needs texts of two classes or more, and {where} has {found}.")
        if len(sizes) * len(set().union(*bags)) > MOST_COUNTS:
            raise InputError(f"There are {len(sizes):,} classes, too many, in {where}. Is it the right one?")
        labels, doubt = _without_lone_classes(labels, where)
        self.doubt = " ".join([*table.attrs.get("doubts", ()), doubt]).strip()
        self.bags = [bags[row] for row in labels.index]
        self.labels: list[str] = labels.tolist()
        self.trained = train(self.bags, self.labels)
        self.skipped = len(table) - len(labels)
        self.tally = describe_classes(labels)

    def accuracy(self, smoothing: float) -> float | None:
        """Returns the cross-validated accuracy of naive Bayes on the learner's texts, as a share, or None if there are
        too few texts to tell.

        With fewer texts in a class than folds, on average, a held-out text shares hardly a word. A text whose words
        rule out every class counts as wrong.
        """
        sizes = self.trained.texts
        if sizes.mean() < FOLDS or sizes.min() < 2:
            return None
        model, folds = make_pipeline(DictVectorizer(), MultinomialNB(alpha=smoothing)), min(FOLDS, int(sizes.min()))
        with np.errstate(divide="ignore", invalid="ignore"):
            chances = cross_val_predict(model, self.bags, self.labels, cv=folds, method="predict_proba")
        verdicts = np.array(self.trained.classes)[chances.argmax(axis=1)]
        return float(np.mean((verdicts == self.labels) & np.isfinite(chances).all(axis=1)))


def typed_table(lines: str) -> pd.DataFrame:
    """Returns a table with the columns `class` and `text`, from typed lines with a class before or after a text."""
    name, rows = _split_lines(lines)
    for number, row in rows.items():
        if len(row) < 2:
            raise InputError(f"Line {number} of your examples has no {name}. Write its class, a {name}, then its text.")
    return _examples_table(list(rows.values()))


def _split_lines(lines: str) -> tuple[str, dict[int, list[str]]]:
    """Returns a pair: the name of the separator that most lines have, and each line's cells by the line's number."""
    numbered = {number: line for number, line in enumerate(lines.splitlines(), 1) if line.strip()}
    uses = {name: sum(bool(re.search(mark, line)) for line in numbered.values()) for name, mark in _SEPARATORS.items()}
    name = max(uses, key=uses.__getitem__) if any(uses.values()) else "comma"
    return name, {n: [cell.strip(' "') for cell in re.split(_SEPARATORS[name], line)] for n, line in numbered.items()}


def _examples_table(rows: list[list[str]]) -> pd.DataFrame:
    """Returns a table with the columns `class` and `text`, from rows whose first or last cell is the class."""
    ends = pd.DataFrame({"last": [row[-1] for row in rows], "first": [row[0] for row in rows]}, dtype=str)
    is_last = bool(rows) and _guess_columns(ends, "your examples")[1] == "last"
    pairs = [(row[-1], ", ".join(row[:-1])) if is_last else (row[0], ", ".join(row[1:])) for row in rows]
    has_header = bool(pairs) and _is_text_heading(pairs[0][1])
    return pd.DataFrame(pairs[1:] if has_header else pairs, columns=["class", "text"], dtype=str)


def _is_text_heading(cell: str) -> bool:
    """Returns whether a cell is a usual heading for a column of texts."""
    return names.says(cell, "text") or names.key(cell) in ("sms", "email", "mail", "comment", "texts", "messages")


def read_texts(upload: Upload) -> tuple[pd.DataFrame, tuple[str, str]]:
    """Returns a pair: a file's table, and the names of its likely text column and class column."""
    if upload.name.lower().endswith((".csv", ".tsv", ".txt")) and b'"' not in upload.content:
        rows = list(_split_lines(decode(upload, None)[0])[1].values())
        if rows and min(map(len, rows)) == 2 < max(map(len, rows)):  # The texts hold commas, and nothing quotes them.
            return _examples_table(rows), ("text", "class")
    table = read_table(upload, ReadOptions())
    text, label = _guess_columns(table, upload.name)
    if (table[label].str.casefold() == label.casefold()).any() and not _is_text_heading(text):
        # The class column is headed by one of its classes, so the first row is an example and no header.
        table = read_table(upload, ReadOptions(header="no"))
    return table, _guess_columns(table, upload.name)


def _guess_columns(table: pd.DataFrame, name: str) -> tuple[str, str]:
    """Returns a pair of names: the column that most likely holds the texts, and the one that holds the classes."""
    if table.shape[1] < 2:
        raise InputError(f"{name} has one column. Give it two: each text, and its class.")
    text, classes = labelled_columns(table)
    label = next(str(column) for column in (*classes, *table.columns[::-1]) if column != text)
    return text or next(str(column) for column in table if column != label), label


def _without_lone_classes(labels: "pd.Series[str]", where: str) -> tuple["pd.Series[str]", str]:
    """Returns a pair: the labels less any class with a single text, and a warning about such classes or else "".

    Beside classes that recur, such a class is more likely a header or a piece of some text.
    """
    sizes = labels.value_counts()
    lone = list(sizes.index[sizes == 1])
    if len(lone) > max(3, len(labels) / 2):
        raise InputError(
            f"Most classes in {where} have a single text, such as {listed(lone[:3])}. Give every text its class at "
            "the same end of its line, or choose the column that holds the classes."
        )
    if not lone:
        return labels, ""
    said = f"{listed(lone)} {'has' if len(lone) == 1 else 'each have'} a single text"
    if len(sizes) - len(lone) < 2:
        return labels, f"{said}. Check that the classes are those that you meant."
    return labels[~labels.isin(lone)], f"Left out {counted(len(lone), 'row')}: {said}. A class needs a second one."
