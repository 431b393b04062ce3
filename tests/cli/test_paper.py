import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_iris

from mlabel_core.cli import main
from mlabel_core.cli.paper import command
from mlabel_core.reading.options import Upload
from mlabel_core.reading.reader import labelled_columns, read_table
from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.teaching.experiments.labelled import own_labelled
from mlabel_core.teaching.experiments.paper import Protocol, recorded


def paper(*arguments):
    return CliRunner().invoke(main, ["paper", *map(str, arguments)])


def labelled(text, label=None):
    return own_labelled(read_table(Upload("mine.csv", text.encode())), "mine.csv", label)


@pytest.fixture(scope="module")
def flowers():
    iris = load_iris()
    return pd.DataFrame(iris.data, columns=["sl", "sw", "pl", "pw"]).assign(label=iris.target_names[iris.target])


def test_json_covers_iris_and_wine_by_default():
    records = json.loads(paper("--recorded", "--json").stdout)
    assert [record["dataset"] for record in records] == ["iris"] * 9 + ["wine"] * 9
    assert {record["condition"] for record in records} == {"clean", "random-1", "naive-bayes"}
    assert {record["model"] for record in records} == {"supervised", "naive", "em", "prior-perfect", "prior-noisy"}
    assert [record["published"] for record in records[:3]] == [5.7, 18.5, 5.2]
    for record in records:
        assert record["error"] == pytest.approx(np.mean(record["errors"]))
        assert record["sd"] == pytest.approx(np.std(record["errors"], ddof=1))


def test_recorded_text_says_so_and_explains_glass():
    text = paper("--recorded", "--set", "glass").stdout
    assert all(words in text for words in ("Recorded, not run now", "row number", "(9.7)", "var_smoothing = 0.01"))


def test_an_own_table_gives_the_figures_of_the_same_data_built_in(tmp_path, flowers):
    flowers.to_csv(tmp_path / "iris.csv", index=False)
    records = json.loads(paper("--set", "iris", "--data", tmp_path / "iris.csv", "--repeats", 1, "--json").stdout)
    built_in, own = records[:9], records[9:]
    assert [record["error"] for record in own] == [record["error"] for record in built_in]
    assert {(record["dataset"], record["published"], record["sd"]) for record in own} == {("iris.csv", None, None)}


def test_the_command_that_the_page_shows_asks_for_the_same_run(flowers):
    chosen = {"repeats": 2, "seed": 7, "C": "auto", "prior_right": 0.5}
    table = own_labelled(flowers.astype(str).rename(columns={"label": "the kind"}), "my file.csv", "the kind")
    outcome = replace(recorded()["iris"], data_options=table.data_options, protocol=Protocol(**chosen))
    parsed = command.make_context("paper", shlex.split(outcome.command_line())[2:]).params
    assert parsed.items() >= (chosen | {"data": "my file.csv", "label": "the kind"}).items()


def test_a_table_as_people_save_it_reads_like_a_clean_one(flowers):
    clean = labelled(flowers.to_csv(index=False))
    messy = flowers.assign(label=np.where(flowers.index % 7, flowers["label"], flowers["label"].str.upper() + " "))
    messy = messy.rename(columns={"label": "Label"}).rename_axis("id")
    table = labelled("My flowers\n\n" + messy.to_csv(sep=";", decimal=",") + "150;1,0;1,0;1,0;1,0;\n")
    np.testing.assert_array_equal(table.truth, clean.truth)
    np.testing.assert_array_equal(table.features, clean.features)
    assert table.notes == (
        'The classes in "Label" are setosa ×50, versicolor ×50, virginica ×50.',
        "Merged 3 other spellings of the classes.",
        "Left out 1 row without a class.",
        'The features are "sl", "sw", "pl" and "pw".',
        'Not used as features: "id".',
    )


def test_marks_for_a_gap_are_no_classes(flowers):
    flowers = flowers.copy()
    flowers.loc[[0, 1, 50, 100], "label"] = ["NA", "NA", "?", "#N/A"]
    table = labelled(flowers.to_csv(index=False))
    assert np.bincount(table.truth).tolist() == [48, 49, 49]
    assert table.notes[1] == 'Left out 4 rows without a class, taking "#N/A", "?" and "NA" as none.'


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("order", ["kind sl sw year", "id kind sl year", "year sl sw kind", "sl kind sw"])
def test_the_class_is_guessed_from_the_cells_wherever_it_stands(flowers, order, numbered):
    kind = flowers.index // 50 if numbered else flowers["label"]
    table = flowers.assign(kind=kind, year=2007 + flowers.index % 3, id=flowers.index)[order.split()]
    assert labelled_columns(table.astype(str))[1][0] == "kind"


def test_a_row_number_is_not_allowed_to_leak():
    assert "row" not in labelled((SAMPLE_DATA / "paper" / "glass.csv").read_text()).features


def test_text_categories_gaps_two_classes_and_a_lone_item_all_run(tmp_path):
    tickets = pd.read_csv(SAMPLE_DATA / "tickets" / "items.csv").merge(
        pd.read_csv(SAMPLE_DATA / "tickets" / "gold.csv")
    )
    table = tickets[:40].assign(
        kind=np.where(np.arange(40) == 0, "rare", "usual"),
        channel=["phone", "mail"] * 20,
        wait=[1.5, np.nan, 3.0, 2.5] * 10,
    )
    table.drop(columns="label").to_csv(tmp_path / "t.csv", index=False)
    outcome = paper("--data", tmp_path / "t.csv", "--label", "Kind", "--repeats", 1, "--jobs", 1)
    assert outcome.exit_code == 0
    assert "40 items, 2 classes, 3 features" in outcome.stdout
    assert "Naive and EM then have nothing to learn" in outcome.stdout


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.rename(columns={"label": "kind"}), 'no column "label". Its columns are "sl"'),
        (lambda table: table[:12], "has 12 rows"),
        (lambda table: table[:50], "1 different value"),
        (lambda table: table.assign(label=table.index / 7), "150 different values"),
        (lambda table: table[["label"]], "nothing to learn from"),
        (lambda table: table.assign(sl=table["sl"].replace(5.1, np.inf)), "infinite"),
    ],
)
def test_an_unusable_table_gets_one_message(tmp_path, flowers, change, words):
    change(flowers).to_csv(tmp_path / "bad.csv", index=False)
    outcome = paper("--data", tmp_path / "bad.csv", "--json")
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert words in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--data missing.csv", "missing.csv"),
        ("--repeats 0", "repeats is 0"),
        ("--seed -1", "seed is -1"),
        ("--C 0", "above 0"),
        ("--C high", "neither a number"),
        ("--prior-right 70", "from 0 to 1"),
        ("--label kind", "--data"),
        ("--recorded --seed 3", "Leave out --recorded"),
    ],
)
def test_a_bad_option_gets_one_message(arguments, words):
    outcome = paper(*arguments.split())
    assert outcome.exit_code == 2
    assert words in outcome.stderr
