import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from mlabel_core.charts.player.playground import world_data, world_uploads
from mlabel_core.cli import main
from mlabel_core.teaching.experiments.simulation import Assessor, simulate, simulate_crowd
from mlabel_core.teaching.experiments.world import SCENES, SHAPES, World, command_line
from tests.reading.files import read_sources


@st.composite
def worlds(draw):
    classes, assessors = draw(st.integers(2, 6)), draw(st.integers(1, 9))
    distractors = draw(st.integers(0, classes - 1))
    return World(
        shape=draw(st.sampled_from(SHAPES)),
        items=draw(st.integers(30, 90)),
        classes=classes,
        features=draw(st.integers(0, 4)),
        assessors=assessors,
        votes_per_item=draw(st.integers(1, assessors)),
        skill=draw(st.floats(0, 1)),
        expert=draw(st.booleans()),
        distractors=distractors,
        misled=draw(st.floats(0, 1)) if distractors else 0.0,
        unvoted=draw(st.floats(0, 0.95)),
        seed=draw(st.integers(0, 99)),
    )


def with_gold(tables):
    return tables.votes.astype(str).merge(tables.gold.astype(str), on="item", suffixes=("", "_true"))


def simulate_command(*arguments):
    return CliRunner().invoke(main, ["simulate", *map(str, arguments)])


@given(worlds())
def test_any_world_has_the_votes_that_it_asks_for(world):
    tables = simulate(world)
    votes = with_gold(tables)
    assert tables.items.shape == (world.items, 1 + world.features)
    assert not votes.duplicated(["item", "assessor"]).any()
    assert votes["item"].nunique() == pytest.approx(world.items * (1 - world.unvoted), abs=0.51)
    assert set(votes["item"].value_counts()) == {world.votes_per_item + world.distractors}
    distracting = votes[votes["assessor"].str.startswith("distractor")]
    assert (distracting["label"] != distracting["label_true"]).all()
    assert not distracting.duplicated(["item", "label"]).any()


@given(worlds().filter(lambda world: world.features))
def test_the_reader_takes_any_world_whole(world):
    data, tables = world_data(world), simulate(world)
    assert (len(data.items), len(data.votes)) == (world.items, len(tables.votes))
    assert data.features.shape[1] == world.features


def test_assessors_have_their_skill_and_their_habit():
    crowd = [Assessor("good", 0.9), Assessor("poor", 0.4), Assessor("habitual", 1.0, habit=(0, 2))]
    truth = np.arange(30_000) % 3
    tables = simulate_crowd(truth, pd.DataFrame(), list("abc"), crowd, np.random.default_rng(0), votes_per_item=2)
    votes = with_gold(tables)
    said = pd.crosstab([votes["assessor"], votes["label_true"]], votes["label"], normalize="index")
    np.testing.assert_allclose(said.loc["good"], 0.05 + 0.85 * np.eye(3), atol=0.02)
    np.testing.assert_allclose(said.loc["poor"], 0.3 + 0.1 * np.eye(3), atol=0.02)
    np.testing.assert_allclose(said.loc["habitual"], [[0.2, 0, 0.8], [0, 1, 0], [0, 0, 1]], atol=0.02)


def test_another_crowd_leaves_the_items_in_place_and_another_seed_moves_them():
    items = simulate(World()).items
    assert items.equals(simulate(World(assessors=7, skill=0.4, distractors=1, unvoted=0.5)).items)
    assert not items.equals(simulate(World(seed=1)).items)


def separability(world, classifier):
    tables = simulate(world)
    return cross_val_score(classifier, tables.items.drop(columns="item"), tables.gold["label"], cv=3).mean()


@pytest.mark.parametrize("shape", SHAPES)
def test_overlap_runs_from_separate_to_mixed(shape):
    apart, mixed = (separability(World(shape=shape, items=600, overlap=at), KNeighborsClassifier()) for at in (0, 1))
    assert mixed < 0.88 < 0.98 < apart


def test_many_features_predict_many_classes():
    assert separability(World(items=600, classes=10, features=32), LogisticRegression()) > 0.8


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_command_writes_files_that_mlabel_reads(tmp_path, suffix):
    out = tmp_path / "new" / "folder"
    sizes = "--items 50 --classes 4 --features 5 --assessors 7 --votes-per-item 2"
    assert simulate_command("--out", out, "--format", suffix, *sizes.split()).exit_code == 0
    data = read_sources(out / f"votes.{suffix}", items=out / f"items.{suffix}", gold=out / f"gold.{suffix}")
    assert data.describe() == "50 items, 100 votes, 7 assessors, 4 classes"
    assert data.features.shape == (50, 5)
    assert (data.gold >= 0).all()


def test_the_seed_alone_decides_the_files(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        simulate_command("--out", tmp_path / name, "--seed", seed)
    a, b, c = ((tmp_path / name / "votes.csv").read_bytes() for name in "abc")
    assert a == b != c


def test_fewer_assessors_than_the_usual_votes_all_vote(tmp_path):
    assert "600 simulated votes" in simulate_command("--out", tmp_path, "--assessors", 2).stdout


@pytest.mark.parametrize("slug", SCENES)
@pytest.mark.parametrize("changes", [{}, {"seed": 4, "shape": "moons", "expert": False, "unvoted": 0.15}])
def test_the_command_that_the_page_shows_writes_the_data_that_it_plays(tmp_path, monkeypatch, slug, changes):
    monkeypatch.chdir(tmp_path)
    world = replace(SCENES[slug].world, **changes)
    assert CliRunner().invoke(main, shlex.split(command_line(slug, world))[1:]).exit_code == 0
    written = {path.name: path.read_bytes() for path in (tmp_path / slug).iterdir()}
    assert written == {upload.name: upload.content for upload in world_uploads(world)}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--items 4000000", "limit is 10,000,000"),
        ("--items 1000000 --features 200", "fewer features"),
        ("--items 0", "items is 0"),
        ("--skill nan", "skill is nan"),
        ("--skill 70", "from 0 to 1"),
        ("--seed -1", "seed is -1"),
        ("--votes-per-item 9", "at least 9 assessors"),
        ("--distractors 3", "only 2 distractors"),
        ("--misled 0.5", "at least one distractor"),
        ("--scene nothing", "rings"),
    ],
)
def test_a_bad_request_is_refused_and_writes_nothing(tmp_path, arguments, words):
    outcome = simulate_command("--out", tmp_path / "out", *arguments.split())
    assert outcome.exit_code == 2
    assert words in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    outcome = simulate_command("--out", tmp_path / "taken")
    assert (outcome.exit_code, (tmp_path / "taken").read_text()) == (2, "mine")
    assert "Cannot make the folder" in outcome.stderr
