import pandas as pd
import pytest
from sklearn.datasets import load_iris
from streamlit.testing.v1 import AppTest

from mlabel_core.ui.paper import reproduction

PAGE = "from mlabel_core.ui.paper.reproduction import show_reproduction; show_reproduction()"


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception


@pytest.fixture
def app():
    """After a run on a table whose class is first, and whose last column is a year."""
    iris = load_iris()
    table = pd.DataFrame({"kind": iris.target_names[iris.target], "petal": iris.data[:, 2], "year": [2007, 2008] * 75})
    app = AppTest.from_string(PAGE, default_timeout=90)
    app.query_params.update({"set": "own", "repeats": "1"})
    app.run().file_uploader[0].upload("flowers.csv", table[::3].to_csv(index=False).encode(), "text/csv").run()
    press(app, "Run it now")
    assert len(app.table) == 1
    return app


def test_the_guess_is_stated_and_the_figures_go_with_the_file(app):
    assert app.selectbox[0].value == "kind"
    assert "is a guess" in app.info[0].value
    assert any("setosa ×17" in caption.value for caption in app.caption)
    assert not any("setosa ×17" in info.value for info in app.info)
    press(app, "Remove")
    assert len(app.table) == 0


def test_earlier_figures_do_not_stand_for_other_settings_or_a_stopped_run(app, monkeypatch):
    assert "earlier settings" in app.number_input[0].set_value(5).run().info[1].value
    monkeypatch.setattr(reproduction, "reproduce", lambda *arguments, **options: [])
    press(app, "Run it now")
    assert "stopped" in app.info[1].value
    assert len(app.table) == 0
