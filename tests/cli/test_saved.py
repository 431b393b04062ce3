import json

import pytest
from click.testing import CliRunner

import mlabel_core as ml
from mlabel_core.cli import app, main
from mlabel_core.work.record import record_of
from mlabel_core.work.store import Store
from tests.work.helpers import after, label, project_of, trusted


def saved(*arguments, answer=None):
    return CliRunner().invoke(main, ["saved", *arguments], input=answer)


@pytest.fixture
def key():
    return Store().create(record_of(after(project_of(), label("c", "fox"))))


def test_an_empty_store_is_reported_and_not_created():
    assert "No work is saved" in saved().output and saved("--json").output.strip() == "[]"
    assert not Store().path.exists()


def test_lists_the_work_with_the_limit(key):
    assert key[:8] in saved().output and "of 2,000 MB" in saved().output
    (work,) = json.loads(saved("list", "--json").output)
    assert (work["key"], work["decisions"]) == (key, 1)


def test_opens_the_review_page_on_a_key_or_a_pasted_address(key, monkeypatch):
    pages = []
    monkeypatch.setattr(app.command, "callback", lambda page, **_: pages.append(page))
    saved("open", key[:6])
    saved("open", f"http://127.0.0.1:8501/?work={key}&method=em")
    assert pages == [f"review?work={key}"] * 2


def test_exports_a_work_file(key, tmp_path):
    saved("export", key, "--out", str(tmp_path / "work.mlabel"))
    assert trusted(ml.read(tmp_path / "work.mlabel")) == {"c": "fox"}


def test_deletes_only_what_is_named_and_confirmed(key):
    other = Store().create(record_of(project_of()))
    assert saved("delete", key, answer="n\n").exit_code == 1
    assert saved("delete", "", "--yes").exit_code == 2
    refusal = saved("delete", key, "nonsense", "--yes")
    assert refusal.exit_code == 2 and "nonsense" in refusal.stderr and len(Store().listing()) == 2
    assert saved("delete", key[:8], answer="y\n").exit_code == 0
    assert [work.key for work in Store().listing()] == [other]
