import base64
import io
import re

import pytest
from click.testing import CliRunner
from PIL import Image
from streamlit.testing.v1 import AppTest

from mlabel_core.cli import main
from mlabel_core.data.picture import Picture
from mlabel_core.reading import embeddings
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.work.record import pack, record_of, restore
from mlabel_core.work.store import Store
from tests.reading.pictures.made import COUNT, FILES, MeanColour, work, zip_of


def opened(page, project, **address):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=90).switch_page(f"pages/{page}.py")
    app.query_params.update(address, work=Store().create(record_of(project)))
    return ran(app)


def ran(app):
    app = app.run()
    assert not app.exception, app.exception[0].value
    return app


def press(app, label):
    return ran(next(button for button in app.button if button.label == label).click())


def html(app):
    return "".join(element.proto.body for element in app.get("html"))


def pictures_in(markup):
    """Each picture's red, by the item that it is said to be of."""
    found = re.findall(r'src="data:image/png;base64,([^"]+)" alt="The picture of item i(\d+)"', markup)
    return {int(item): Image.open(io.BytesIO(base64.b64decode(file))).getpixel((0, 0))[0] for file, item in found}


@pytest.mark.parametrize(
    ("page", "address", "most"),
    [("review", {}, 1), ("review", {"view": "audit"}, 1), ("disagreement", {"view": "items"}, 27)],
)
def test_a_page_shows_each_items_own_picture_and_reads_no_other(page, address, most, monkeypatch):
    read, content = [], Picture.content
    monkeypatch.setattr(Picture, "content", lambda picture: read.append(picture) or content(picture))
    markup = html(opened(page, work(), **address))
    shown = pictures_in(markup)
    assert all(item == red for item, red in shown.items())
    assert len(shown) + markup.count("This picture is damaged") == len(read) == most


def test_a_confused_pair_and_the_report_have_galleries(tmp_path):
    (tmp_path / "work.mlabel").write_bytes(pack(record_of(work())))
    CliRunner().invoke(main, ["report", str(tmp_path / "work.mlabel"), "--out", str(tmp_path / "report.html")])
    report, pair = (tmp_path / "report.html").read_text(), html(opened("disagreement", work(), view="classes"))
    assert pictures_in(pair) == {0: 0, 1: 1} and "This picture is damaged" in pair
    assert pictures_in(report).items() >= {0: 0, 1: 1}.items() and "This picture is damaged" in report


def test_a_zip_joins_the_work_and_the_button_saves_features_with_it(monkeypatch):
    monkeypatch.setattr("mlabel_core.work.opening.open_model", lambda *_: MeanColour())
    monkeypatch.setattr(embeddings, "is_installed", lambda: True)
    monkeypatch.setattr(embeddings, "folder_at_hand", lambda: None)
    app = opened("data", work(with_pictures=False))
    assert "Compute features" not in [button.label for button in app.button]
    app.file_uploader[-1].set_value([("photos.zip", zip_of(FILES), "application/zip")])
    app = press(ran(app), "Add to this work")
    assert any("88 MB" in caption.value for caption in app.caption)
    app = press(app, "Compute features")
    assert "Compute features" not in [button.label for button in app.button]
    saved = restore(Store().load(Store().listing()[0].key)[0])
    assert saved.data.features.iloc[3:, 0].tolist() == list(range(3, COUNT))


def test_without_the_extra_the_page_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(embeddings, "is_installed", lambda: False)
    app = opened("data", work())
    assert any('pip install ".[embed]"' in caption.value for caption in app.caption)
    assert next(button for button in app.button if button.label == "Compute features").disabled
