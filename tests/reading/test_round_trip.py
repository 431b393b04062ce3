"""One set of votes, written in every layout and kind of file, reads back the same."""

from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlabel_core.reading.cells import encode
from mlabel_core.work.export import table_bytes
from tests.reading.files import file, read, read_sources, votes

CLASSES = ["None", "NA", "0", "10", "é", 'said "no"', "x, y", "=sum", "猫"]
ITEMS = ["007", "7", "1234567890123456789", "a b", "NA", "-x", "t;1"]
PEOPLE = ["rater 1", "rater 2", "rater 3", "rater 10"]


def _is_missing_number(labels):
    return "NA" in labels and bool(labels & {"0", "10"}) and labels <= {"NA", "None", "0", "10"}


ballots = st.dictionaries(
    st.tuples(st.sampled_from(ITEMS), st.sampled_from(PEOPLE)), st.sampled_from(CLASSES), min_size=1
).filter(lambda cast: not _is_missing_number(set(cast.values())))
formats = st.sampled_from(["csv", "xlsx", "parquet", "jsonl"])


def long_table(cast):
    return pd.DataFrame([(*pair, label) for pair, label in cast.items()], columns=["item", "assessor", "label"])


def saved(table, format, name="votes"):
    return file(table_bytes(table, format), f"{name}.{format}")


def expected(cast):
    return sorted(f"{item} {who} {label}" for (item, who), label in cast.items())


@given(ballots, formats)
def test_long(cast, format):
    assert votes(read(saved(long_table(cast), format))) == expected(cast)
    assert votes(read_sources(long_table(cast))) == expected(cast)


@given(ballots, formats)
def test_wide(cast, format):
    table = long_table(cast).pivot(index="item", columns="assessor", values="label").reindex(columns=PEOPLE)
    assert votes(read(saved(table.reset_index(), format))) == expected(cast)
    assert votes(read_sources(table)) == expected(cast)


@given(ballots, formats)
def test_survey(cast, format):
    table = long_table(cast).pivot(index="assessor", columns="item", values="label").reset_index()
    labels = dict.fromkeys(table.columns[1:], "label")
    assert votes(read(saved(table, format), layout="survey", columns=labels)) == expected(cast)


@given(ballots, formats)
def test_a_file_per_assessor(cast, format):
    files = [saved(own[["item", "label"]], format, who) for who, own in long_table(cast).groupby("assessor")]
    assert votes(read(*files)) == expected(cast)


@given(ballots, formats)
def test_counts(cast, format):
    table = long_table(cast)
    table = pd.crosstab(table["item"], table["label"]).reindex(columns=CLASSES, fill_value=0).add_prefix("votes_")
    assert Counter(votes(read(saved(table.reset_index(), format)))) == Counter(
        f"{i} - {c}" for (i, _), c in cast.items()
    )


@given(ballots, formats)
def test_candidates(cast, format):
    sets = long_table(cast).groupby("item")["label"].agg(lambda labels: " | ".join(sorted(set(labels))))
    table = pd.concat([sets, pd.Series({"all": "0 | 10"})]).rename_axis("item").rename("candidates")
    assert votes(read(saved(table.reset_index(), format))) == sorted(f"{i} - {held}" for i, held in table.items())


@pytest.mark.parametrize(
    ("name", "options", "sizes"),
    [
        ("reference/dawid_skene1979.csv", {"repeats": "all"}, (45, 315, 4)),
        ("reference/fleiss1971_diagnoses.csv", {}, (30, 180, 5)),
        ("reference/fleiss_10x14x5_counts.csv", {}, (10, 140, 5)),
        ("reference/gwet_abstractors_table.csv", {}, (100, 200, 3)),
        ("reference/gwet_distrib6raters_counts.csv", {}, (15, 90, 5)),
        ("reference/krippendorff2011.csv", {}, (12, 41, 5)),
        ("crowd/adult_content/votes.csv", {"repeats": "all"}, (11_040, 92_721, 4)),
        ("crowd/music_genre/votes.csv", {}, (700, 2_945, 10)),
    ],
)
def test_published_data_has_its_published_size(shared, name, options, sizes):
    data = read_sources(shared / "data" / name, **options)
    assert (len(data.items), data.votes.weight.sum(), len(data.classes)) == sizes


@given(st.lists(st.tuples(st.sampled_from([*ITEMS, None]), st.integers(1, 900)), min_size=8, max_size=20))
def test_long_runs_of_one_id_are_coded_as_pandas_codes_them(runs):
    cells = [cell for cell, length in [("first", 2000), *runs] for _ in range(length)]
    for column in (pd.Series(cells, dtype="str"), pd.Series(cells, dtype="string"), pd.Index(cells, dtype="str")):
        coded, (codes, values) = encode(column), pd.factorize(column)
        assert coded.codes.tolist() == codes.tolist() and coded.values.tolist() == values.tolist()
