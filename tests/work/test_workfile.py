import io
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.teaching import samples
from mlabel_core.work import record as record_module
from mlabel_core.work.log import Entry
from mlabel_core.work.opening import open_project
from mlabel_core.work.project import Project
from mlabel_core.work.record import record_of, restore
from mlabel_core.work.store import Store
from mlabel_core.work.work import Work
from tests.work.helpers import project_of, trusted

# Written by the first release, and never to be written again: every later one must open them.
FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_1 = FIXTURES / "format-1.mlabel"


def opened(content, name="work.mlabel"):
    return open_project([Upload(name, content)], ReadOptions())


def edited(change):
    """The fixture, with `change` made to its manifest."""
    stream = io.BytesIO()
    with zipfile.ZipFile(FORMAT_1) as old, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new:
        manifest = json.loads(old.read("mlabel-work.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "mlabel-work.json" else old.read(name))
    return stream.getvalue()


def from_first_store(folder):
    store = Store(folder)
    shutil.copy(FIXTURES / "format-1.sqlite3", store.path)
    return Work.open(store, store.listing()[0].key)


@pytest.mark.parametrize("kind", ["file", "store"])
def test_the_first_format_opens(kind, tmp_path):
    project = opened(FORMAT_1.read_bytes()) if kind == "file" else from_first_store(tmp_path).project
    data = project.data
    assert (project.name, project.seed, project.chosen.settings) == (
        "Animals",
        7,
        {"method": "majority", "smoothing": 0.5},
    )
    assert (list(data.items), list(data.classes)) == (list("abcdefg"), ["cat", "dog", "vixen"])
    assert (list(data.assessors), data.groups) == (["ann", "bob"], {"ann": "staff"})
    assert data.counts.sum(axis=0).tolist() == [5, 5, 1] and data.classes[data.gold[0]] == "cat"
    assert data.content.loc["c", "text"] == "the story of animal c"
    assert trusted(data) == {"c": "vixen"}
    assert project.log.labels == {"c": "vixen", "f": "dog"} and project.log.audit == {"f": "dog"}
    assert (project.log.notes, project.log.skipped) == ({"c": "a red tail, très sûr"}, ["b"])
    assert list(data.items[project.decisions.is_unusable]) == ["e"]


def test_a_store_of_the_first_format_takes_new_decisions(tmp_path):
    work = from_first_store(tmp_path)
    work.record(Entry("label", "a", "dog"))
    assert Work.open(work.store, work.key).project.log.labels == {"c": "vixen", "f": "dog", "a": "dog"}


def test_a_download_opens_as_the_same_work_under_any_name():
    record = record_of(opened(FORMAT_1.read_bytes()))
    assert record_of(opened(record_module.pack(record), "renamed.zip")) == record


def test_work_on_a_sample_keeps_its_own_copy_of_the_data(monkeypatch):
    pets, wine = samples.sample_uploads("pets"), samples.sample_uploads("wine")
    project = replace(Project.read(pets, samples.SAMPLES["pets"].options), sample="pets")
    assert restore(record_of(project)).sample == "pets"
    monkeypatch.setattr("mlabel_core.work.record.sample_uploads", lambda slug: wine)
    later = opened(record_module.pack(record_of(project)))
    assert later.sample is None and later.data.counts.tolist() == project.data.counts.tolist()


@pytest.mark.parametrize("source", [FORMAT_1, str(FORMAT_1), [FORMAT_1], io.BytesIO(FORMAT_1.read_bytes())])
def test_the_library_opens_it_with_every_decision_trusted(source):
    with pytest.warns(UserWarning, match="kept no record"):
        data = ml.read(source)
    assert trusted(data) == {"c": "vixen", "f": "dog"} and list(data.assessors) == ["ann", "bob"]
    assert {"saved-work", "unusable-items"} <= {note.code for note in data.notes}


def test_other_sources_and_options_are_laid_over_it():
    more = pd.DataFrame({"item": ["h"], "assessor": ["dee"], "label": ["cat"]})
    data = ml.read(FORMAT_1, more, rename={"fox": "vixen", "dog": "hound"})
    assert data.items[-1] == "h" and trusted(data) == {"c": "vixen", "f": "hound"}


@pytest.mark.parametrize(
    ("order", "flags", "expected"),
    [
        (("dog", "cat", "fox"), [], {"level": "ordinal", "order": ["dog", "cat", "vixen"]}),
        (("dog", "cat", "fox"), ["--level", "nominal"], {"level": "nominal"}),
        (("dog", "cat", "fox"), ["--order", "cat,dog,vixen"], {"level": "ordinal", "order": ["cat", "dog", "vixen"]}),
        (None, [], {"level": "nominal"}),
    ],
)
def test_agreement_uses_its_level_and_order_unless_flags_replace_them(order, flags, expected, tmp_path):
    project = project_of(rename={"fox": "vixen"}).choosing(level="ordinal", order=order)
    (file := tmp_path / "work.mlabel").write_bytes(record_module.pack(record_of(project)))
    assert opened(file.read_bytes()).ordering.present_order == (order and ["dog", "cat", "vixen"])
    found = json.loads(CliRunner().invoke(main, ["agreement", str(file), "--json", *flags]).stdout)
    assert found["level"] == expected["level"]
    assert found["krippendorff_alpha"]["value"] == ml.agreement(project.data, **expected).krippendorff_alpha.value


def test_the_commands_own_up_to_its_exclusions_as_they_do_to_the_flag(tmp_path):
    def sentence(excluded, *flags):
        project = project_of().with_assessors(excluded=frozenset(excluded))
        (file := tmp_path / "work.mlabel").write_bytes(record_module.pack(record_of(project)))
        found = CliRunner().invoke(main, ["agreement", str(file), "--json", *flags])
        return json.loads(found.stdout)["methods_sentence"]

    assert sentence(["cy"]) == sentence([], "--exclude", "cy")
    assert "exclu" in sentence(["cy"])


def test_commands_use_its_settings_unless_flags_replace_them(tmp_path):
    def run(*arguments):
        outcome = CliRunner().invoke(main, [arguments[0], str(FORMAT_1), "--json", *arguments[1:]])
        assert outcome.exit_code == 0, outcome.output
        return json.loads(outcome.stdout)

    assert run("fit", "--out", str(tmp_path / "labels.csv"))["method"] == "majority"
    assert pd.read_csv(tmp_path / "labels.csv", index_col="item").loc["c", "label"] == "vixen"
    assert run("fit", "--method", "dawid-skene")["method"] == "dawid-skene"
    assert run("inspect")["assessors"] == 2


def test_a_newer_version_is_refused_whatever_else_it_holds():
    def newer(manifest):
        manifest.clear()
        manifest["version"] = record_module.VERSION + 1

    with pytest.raises(ml.InputError, match=r"work\.mlabel.*newer version.*Upgrade"):
        opened(edited(newer))


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.update(version="1"),
        lambda manifest: manifest.update(uploads=[]),
        lambda manifest: manifest.update(log=[[]]),
        lambda manifest: manifest.update(choices=[]),
        lambda manifest: manifest["uploads"].append({"name": "absent.csv", "role": "votes"}),
        lambda manifest: manifest["uploads"][0].update(role="script"),
        lambda manifest: manifest["log"][0].update(item=3),
        lambda manifest: manifest["log"][0].update(value="\ud800"),
        lambda manifest: manifest["log"].append(manifest["log"][0]),
        lambda manifest: manifest["choices"].update(seed=-1),
        lambda manifest: manifest["choices"].update(excluded=[["cy"]]),
        lambda manifest: manifest["choices"].update(settings={"method": "guess"}),
        lambda manifest: manifest["choices"].update(settings={"classifier": 3}),
        lambda manifest: manifest["choices"].update(settings={"colour": "red"}),
        lambda manifest: manifest["choices"].update(options={"layout": "round"}),
    ],
)
def test_a_wrong_manifest_is_refused(change):
    with pytest.raises(ml.InputError, match=r"work\.mlabel"):
        opened(edited(change))


@pytest.mark.parametrize("length", [0, 3, 60, 700, -1])
def test_a_cut_off_file_is_called_damaged(length):
    with pytest.raises(ml.InputError, match="damaged"):
        opened(FORMAT_1.read_bytes()[:length])


@settings(max_examples=400)
@given(st.integers(0, FORMAT_1.stat().st_size - 1), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(place, flip):
    content = bytearray(FORMAT_1.read_bytes())
    original = record_module.unpack(Upload("work.mlabel", bytes(content)))
    content[place] ^= flip
    try:
        assert record_module.unpack(Upload("work.mlabel", bytes(content))) == original
    except ml.InputError as error:
        assert str(error).startswith(("It is damaged", "It would unpack"))


@pytest.mark.parametrize("limit", ["MOST_UNPACKED_BYTES", "MOST_MANIFEST_BYTES"])
def test_a_file_that_unpacks_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(record_module, limit, 1_000_000)
    with pytest.raises(ml.InputError, match="unpack to 3 MB, and the limit is 1 MB"):
        opened(edited(lambda manifest: manifest.update(padding=" " * 3_000_000)))


def test_two_work_files_at_once_are_refused():
    with pytest.raises(ml.InputError, match="one at a time"):
        ml.read(FORMAT_1, FORMAT_1)
