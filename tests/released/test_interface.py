"""What programs written against release 0.1.0 rely on. These lists only ever grow."""

import inspect
import json
import re

import click
import pandas as pd
import pytest
from click.testing import CliRunner

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.ui.navigation import APP_ROOT, TITLES

VOTES = pd.DataFrame({"item": list("ppqqrrss"), "assessor": ["ann", "bob"] * 4, "label": list("xxyyxyxx")})
ITEMS = pd.DataFrame({"item": list("pqrs"), "width": [1.5, 4.5, 2.5, 1.0]})
METHODS = ["auto", "majority", "naive", "em", "em-prior", "dawid-skene", "em-assessors"]
SETTINGS = {"C": "auto", "classifier": "maxent", "smoothing": 0, "sharpness": 1, "max_iter": 100, "tol": 1e-4}

READING = """
    --items --gold --hierarchy --layout=auto|long|wide|survey|counts|candidates|per-assessor|cross-table
    --repeats=latest|all --column --question --sheet --ticks=ask|candidates|whole --header=auto|yes|no --rename
    --no-vote --class-separator --decimal=auto|point|comma --dates=auto|day-first|month-first --encoding
"""
MEASURING = "--level=nominal|ordinal|interval|ratio --order --by --exclude"
FITTING = f"""
    --method={"|".join(METHODS)} --C --classifier=maxent|kernel|naive-bayes|forest --smoothing --sharpness
    --shrinkage --max-iter --tol --trust-gold --no-trust-gold --out
"""
FLAGS = {
    "": "--version",
    "app": "--host --port --page=bayes|data|disagreement|paper|review --no-browser --no-save",
    "inspect": f"{READING} --json",
    "agreement": f"{READING} {MEASURING} --json",
    "fit": f"{READING} {FITTING} --json",
    "report": f"{READING} {MEASURING} {FITTING}",
    "simulate": """
        --out --scene=candidates|overturned|misleading|few-votes|expert|rings --seed --items --classes --features
        --assessors --votes-per-item --skill --expert --no-expert --shape=blobs|stripes|moons|rings --overlap
        --distractors --misled --unvoted --format=csv|parquet
    """,
    "paper": """
        --set=iris|wine|ecoli|pendigits|glass|glass-leak|all --data --label --repeats --seed --C --prior-right --jobs
        --recorded --json
    """,
    "saved": "--json",
    "saved list": "--json",
    "saved open": "--port --no-browser",
    "saved export": "--out",
    "saved delete": "--yes",
}
JSON_KEYS = {
    "inspect": """
        items unvoted_items assessors votes classes layout tool features notes columns counts gold
    """,
    "agreement": """
        krippendorff_alpha percent_agreement fleiss_kappa gwet_ac1 cohen_kappa level paired_items notes findings
        flags split methods_sentence fingerprint
    """,
    "fit": """
        method chosen reason C iterations converged objective items overturned tied accuracy notes
    """,
}


def lacking(value, names):
    return [name for name in names.split() if not hasattr(value, name)]


@pytest.fixture(scope="module")
def data():
    return ml.read(VOTES, items=ITEMS, gold={"p": "x"}, hierarchy=None, on_progress=None)


def test_reading(data):
    assert not lacking(data, "items classes assessors counts features content notes")
    assert (list(data.without(["bob"]).assessors), isinstance(data, ml.Dataset)) == (["ann"], True)
    options = {"layout": "long", "repeats": "all", "columns": {"label": "label"}, "question": None, "sheet": None}
    options |= {"ticks": "whole", "header": "yes", "rename": {"x": "z"}, "no_vote": ["?"], "class_separator": "/"}
    assert list(ml.read(VOTES, decimal="point", dates="day-first", encoding="utf-8", **options).classes) == ["y", "z"]
    assert issubclass(ml.InputError, ValueError)


def test_agreement(data):
    found = ml.agreement(data, "ordinal", ["x", "y"])
    assert found.to_json() == ml.agreement(data=data, level="ordinal", order=["x", "y"]).to_json()
    assert found.percent_agreement.value == 0.75
    for name in ("krippendorff_alpha", "percent_agreement", "fleiss_kappa", "gwet_ac1", "cohen_kappa"):
        assert not lacking(getattr(found, name), "value low high error reason")


@pytest.mark.parametrize("method", METHODS)
def test_fitting(data, method):
    result = ml.fit(data, method, shrinkage=5, trust_gold=False, **SETTINGS)
    assert isinstance(result, ml.Result)
    assert not lacking(result, "labels confidence tied posteriors priors method chosen reason C")
    assert not lacking(result, "iterations converged objective notes")
    assert result.predict(features=ITEMS).shape == (4, 2)
    first = next(iter(ml.iterate(data=data, method=method, **SETTINGS)))
    assert isinstance(first, ml.Iteration)
    assert not lacking(first, "number change objective converged prior prediction posterior")


def test_defaults():
    assert [inspect.signature(each).parameters["method"].default for each in (ml.fit, ml.iterate)] == ["auto"] * 2
    assert ml.MultipleLabelClassifier().get_params().items() >= (SETTINGS | {"method": "em-prior"}).items()


def test_the_estimator():
    model = ml.MultipleLabelClassifier().fit(ITEMS[["width"]], [{"x"}, {"y"}, {"x", "y"}, {"x"}])
    assert not lacking(model, "classes_ posteriors_ transduction_ C_ n_iter_ converged_ predict predict_proba score")


@pytest.mark.parametrize("words", FLAGS)
def test_flags(words):
    command, context = main, click.Context(main)
    for word in words.split():
        command = command.get_command(context, word)
    options = {name: each for each in command.params for name in (*each.opts, *each.secondary_opts)}
    for flag, _, values in (each.partition("=") for each in FLAGS[words].split()):
        assert flag in options
        for value in filter(None, values.split("|")):
            options[flag].type.convert(value, options[flag], context)


@pytest.mark.parametrize("command", JSON_KEYS)
def test_json(command, tmp_path):
    VOTES.to_csv(tmp_path / "votes.csv", index=False)
    run = CliRunner().invoke(main, [command, str(tmp_path / "votes.csv"), "--json"])
    assert set(json.loads(run.stdout)) >= set(JSON_KEYS[command].split())


def test_the_file_of_labels(tmp_path):
    VOTES.to_csv(tmp_path / "votes.csv", index=False)
    CliRunner().invoke(main, ["fit", str(tmp_path / "votes.csv"), "--out", str(tmp_path / "labels.csv")])
    assert list(pd.read_csv(tmp_path / "labels.csv")) == ["item", "label", "confidence", "tied", "p_x", "p_y"]


@pytest.mark.parametrize("route", ["convergence", "bayes", "data", "disagreement", "paper", "review"])
def test_routes(route):
    assert route in TITLES
    assert (APP_ROOT / "pages" / f"{route}.py").is_file()


def test_every_public_name_is_documented():
    manual = (APP_ROOT / "docs/library.md").read_text(encoding="utf-8")
    assert [name for name in ml.__all__ if not re.search(rf"`(ml\.)?{name}\b", manual)] == []
