import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image
from sklearn.datasets import load_sample_images

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.reading import embeddings
from mlabel_core.reading.embeddings import cache_path
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.progress import Stopped
from mlabel_core.work.opening import embedded, pictures_to_embed, with_batch
from mlabel_core.work.project import Project
from mlabel_core.work.record import pack, record_of, restore, unpack
from tests.reading.pictures.made import MeanColour, png, saved, zip_of

needs_the_extra = pytest.mark.skipif(not embeddings.is_installed(), reason="needs mlabel[embed]")


@pytest.fixture
def stand_in(monkeypatch):
    shown = MeanColour()
    monkeypatch.setattr("mlabel_core.work.opening.open_model", lambda *_: shown)
    return shown


def votes_on(items):
    return Upload("votes.csv", pd.DataFrame({"item": items, "ann": "x", "bob": "y"}).to_csv(index=False).encode())


def greys(count, **others):
    files = {f"i{n}.png": png((n, n, n)) for n in range(count)} | others
    uploads = [votes_on([name.removesuffix(".png") for name in files]), Upload("greys.zip", zip_of(files))]
    return Project.read(uploads, ReadOptions(layout="wide"))


def test_each_item_gets_its_own_and_an_unreadable_one_the_mean(stand_in):
    data = embedded(greys(21, **{"bad.png": b"not a picture"})).data
    assert data.features.iloc[:, 0].tolist() == [*range(21), 10]
    assert '"bad"' in data.notes[0].message


def test_a_stopped_run_goes_on_where_it_was(stand_in):
    def stop_halfway(stage, done):
        if done > 0.3:
            raise Stopped

    with pytest.raises(Stopped):
        embedded(greys(40), on_progress=stop_halfway)
    assert 0 < stand_in.seen < 40
    assert embedded(greys(40)).data.features.iloc[:, 0].tolist() == list(range(40))
    assert stand_in.seen == 40


def test_no_save_leaves_no_cache_and_a_damaged_one_is_passed_over(stand_in, monkeypatch):
    monkeypatch.setenv("MLABEL_NO_SAVE", "1")
    expected = embedded(greys(3)).data.features
    assert not cache_path().exists()
    monkeypatch.delenv("MLABEL_NO_SAVE")
    cache_path().write_bytes(b"not a database")
    assert embedded(greys(3)).data.features.equals(expected)


def test_saved_work_keeps_its_features_and_a_batch_asks_only_for_the_new(stand_in):
    project = embedded(greys(4))
    opened = restore(unpack(Upload("work.mlabel", pack(record_of(project)))))
    assert opened.data.features.equals(project.data.features) and pictures_to_embed(opened) == 0
    grown = with_batch(opened, [votes_on(["i9"]), Upload("more.zip", zip_of({"i9.png": png((9, 9, 9))}))])
    assert pictures_to_embed(grown) == 1
    assert embedded(grown).data.features.iloc[:, 0].tolist() == [0, 1, 2, 3, 9]
    assert stand_in.seen == 5


def fit_with(tmp_path, files, *arguments):
    (tmp_path / "votes.csv").write_bytes(votes_on([name.partition(".")[0] for name in files]).content)
    (tmp_path / "pictures.zip").write_bytes(zip_of(files))
    inputs = [str(tmp_path / "votes.csv"), "--layout", "wide", "--pictures", str(tmp_path / "pictures.zip")]
    return CliRunner().invoke(main, ["fit", *inputs, *arguments])


def test_without_the_extra_it_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "find_spec", lambda name: None)
    ran = fit_with(tmp_path, {"a.png": png("red")}, "--embed")
    assert ran.exit_code == 2 and 'pip install ".[embed]"' in ran.stderr


@needs_the_extra
def test_a_download_is_announced_and_happens_only_when_asked(tmp_path, monkeypatch):
    asked = []

    def offline(*what):
        asked.append(what)
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    monkeypatch.setattr(embeddings, "folder_at_hand", lambda: None)
    files = {"a.png": png("red"), "b.png": png("blue")}
    assert fit_with(tmp_path, files).exit_code == 0
    assert "does not hold a DINOv2 model" in fit_with(tmp_path, files, "--embed-model", str(tmp_path)).stderr
    assert asked == []
    ran = fit_with(tmp_path, files, "--embed")
    assert ran.stderr.startswith("Downloading the picture model facebook/dinov2-small (88 MB")
    assert ran.exit_code == 2 and "--embed-model FOLDER" in ran.stderr


@needs_the_extra
def test_the_real_model_tells_a_temple_from_a_flower_and_then_works_offline(tmp_path, monkeypatch):
    """It downloads the model, once."""
    temple, flower = (Image.fromarray(photo).convert("L") for photo in load_sample_images().images)
    boxes = [(60, 20, 400, 360), (100, 80, 460, 420), (0, 0, 640, 427)]
    files = {
        f"{name}{n}.jpg": saved(photo.crop(box), "JPEG")
        for name, photo in (("temple", temple), ("flower", flower))
        for n, box in enumerate(boxes)
    }
    ran = fit_with(tmp_path, files, "--embed", "--method", "em-prior", "--json")
    assert json.loads(ran.stdout)["chosen"] == "em-prior"

    monkeypatch.setattr("socket.socket", pytest.fail)
    inputs = {"layout": "wide", "pictures": tmp_path / "pictures.zip"}
    cached = ml.read(tmp_path / "votes.csv", **inputs, embed=True).features
    cache_path().unlink()
    features = ml.read(tmp_path / "votes.csv", **inputs, embed=embeddings.folder_at_hand()).features
    np.testing.assert_allclose(features, cached, atol=1e-4)
    likeness = np.corrcoef(features)
    assert features.shape == (6, 384)
    assert min(likeness[:3, :3].min(), likeness[3:, 3:].min()) > likeness[:3, 3:].max() + 0.3
