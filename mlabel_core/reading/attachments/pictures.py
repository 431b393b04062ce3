"""Gives each item of a reading its picture, and the features that were computed from it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture
from mlabel_core.reading.pictures.embedding import Embeddings, as_features
from mlabel_core.reading.pictures.files import pictures_from_pixels, pictures_in_cells
from mlabel_core.reading.pictures.matching import Match, match
from mlabel_core.reading.result import Reading
from mlabel_core.support.wording import counted, listed

_FEATURES = "picture_embedding"


def with_pictures(reading: Reading, files: Sequence[Picture], given: Sequence[str]) -> Reading:
    """Returns the reading with pictures from these files or the items' cells. Refuses `given` ones that match none."""
    data = reading.first
    found = match(data.content, files) if files else Match({})
    if given and not found.pictures:
        raise InputError(f"No picture in {listed(given)} matches an item. {_why_not(data, files, found)}")
    pictures = found.pictures or pictures_in_cells(data.content) or pictures_from_pixels(data.features)
    if not pictures and not files:
        return reading
    said = " ".join(_account(data, files, found, pictures)) if pictures else _why_not(data, files, found)
    return _changed(reading, Note("pictures", said), pictures=pictures)


def with_embeddings(reading: Reading, embeddings: Embeddings) -> Reading:
    """Returns the reading with these as its features from pictures, in place of any earlier ones."""
    data = reading.first
    vectors = embeddings.of([data.pictures.get(item) for item in data.items])
    known = ~np.isnan(vectors[:, 0])
    if not known.any():
        return _changed(reading, Note("picture-features", "No item has a readable picture, so none gave features."))
    said = f"Computed {vectors.shape[1]:,} features from the pictures of {counted(known.sum(), 'item')}."
    if lacking := data.items[~known].tolist():
        said += f" The mean stands in where a picture is missing, unreadable or newer: {listed(lacking, most=3)}."
    own = data.features.loc[:, [not str(name).startswith(_FEATURES) for name in data.features.columns]]
    features = pd.concat([own, as_features(vectors, data.items, _FEATURES)], axis=1)
    return _changed(reading, Note("picture-features", said), features=features)


def _why_not(data: Dataset, files: Sequence[Picture], found: Match) -> str:
    """Returns a sentence that says why no picture matched an item, and how to mend that."""
    if found.unclear:
        return f"Names such as that of {listed(found.unclear[:1])} are shared by several, so add each one's folder."
    return (
        f"The pictures are named like {listed([each.name for each in files[:2]])}, and the items like "
        f"{listed(data.items[:2].tolist())}. Name each picture after its item, or add a column of their file names."
    )


def _account(
    data: Dataset, files: Sequence[Picture], found: Match, pictures: Mapping[Hashable, Picture]
) -> Iterator[str]:
    """Yields the sentences of the note on how many items found a picture, and how."""
    if found.pictures:
        how = "by their ids" if found.column is None else f'by the column "{found.column}"'
    else:
        cells = next(iter(pictures.values())).cells
        how = f"in the column {listed(cells)}" if len(cells) == 1 else f"in {len(cells):,} columns of pixels"
    yield f"Found pictures for {len(pictures):,} of {counted(len(data.items), 'item')}, {how}."
    if lacking := [item for item in data.items if item not in pictures]:
        yield f"There is none for {listed(lacking, most=3)}."
    if found.unclear:
        yield f"For {counted(len(found.unclear), 'item')} the name is shared by several, so add its folder."
    if unused := len({each.name for each in files} - {each.name for each in pictures.values()}):
        yield f"{counted(unused, 'picture')} went unused."
    if found.other_columns:
        yield f"An item shows one picture, so those of {listed(found.other_columns)} are not shown."


def _changed(reading: Reading, note: Note, **shared: Any) -> Reading:
    """Returns the reading with these fields and this note in every question, in place of a note of the same code."""
    questions = {
        name: replace(data, **shared).with_origin(
            notes=(note, *(each for each in data.notes if each.code != note.code))
        )
        for name, data in reading.questions.items()
    }
    return replace(reading, questions=questions)
