import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.support.paths import APP_ROOT

SIGNS = {
    "convergence": "could be first",
    "disagreement": "The votes favour the left",
    "judges": "Does a judge rank the options",
    "review": "Prompt: ",
}


def text_of(page, sample):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60).switch_page(f"pages/{page}.py")
    app.query_params["sample"] = sample
    assert not app.run().exception
    return " ".join(each.value for each in [*app.markdown, *app.text])


@pytest.mark.parametrize("page", SIGNS)
def test_a_page_shows_comparisons_only_where_the_data_has_them(page):
    assert SIGNS[page] in text_of(page, "llmfao")
    assert SIGNS[page] not in text_of(page, "pets")
