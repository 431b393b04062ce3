"""What the pages show and allow to a visitor who comes by a shared link."""

import pytest

from mlabel_core.work.store import Store
from tests.ui.test_review import click, do, ran, review, text
from tests.work.helpers import label, project_of
from tests.work.test_access import owner_of


def enabled(app):
    return {button.label for button in app.button if not button.disabled}


def everything_sent(app):
    return " ".join(str(getattr(element, "proto", "")) for element in app.main) + str(app.query_params)


@pytest.mark.parametrize(
    ("role", "offered"), [("look", set()), ("review", {"cat"}), ("edit", {"cat", "Share", "Add a batch"})]
)
def test_a_page_offers_what_the_link_allows_and_sends_no_other_key(role, offered):
    owner = owner_of()
    keys = {"edit": owner.key} | {name: owner.share(name) for name in ("vote", "look", "review")}
    app = review(work=keys[role])
    assert enabled(app) & {"cat", "Share", "Add a batch", "Delete"} == offered
    assert [name for name, key in keys.items() if key in everything_sent(app)] == [role]


def test_a_vote_link_opens_no_other_page_except_in_the_browser_that_made_the_work():
    maker = do(review(), lambda state: state.open_uploads(project_of().uploads))
    owner = maker.session_state["visit"].access
    app = review(work=owner.share("vote"))
    assert "cannot be opened" in text(app) and "story of animal" not in everything_sent(app)
    maker = do(maker, lambda state: state.open_sample("pets"))
    maker.query_params.clear()
    maker.query_params["work"] = owner.share("vote")
    assert "Delete" in enabled(ran(maker))


def test_the_presenters_address_holds_only_the_vote_links_key():
    app = do(review(), lambda state: state.open_uploads(project_of().uploads))
    link = app.session_state["visit"].access.share("vote")
    app.session_state["page"] = "vote"
    assert link in str(ran(ran(app)).query_params["work"]) and "cannot be opened" not in text(app)


@pytest.mark.parametrize("role", ["look", "review"])
def test_a_guests_choices_stay_in_their_tab_and_the_reading_and_the_work_stay(role):
    owner = owner_of()
    app = review(work=owner.share(role))
    before = Store().load(owner.key)
    app = do(app, lambda state: state.update_project(excluded={"cy"}, settings={"method": "majority"}))
    assert list(app.session_state["project"].data.assessors) == ["ann", "bob"]
    for action in (lambda state: state.reread(state.current_project().options), lambda state: state.delete_work()):
        app.session_state["refusal"] = ""
        assert "not allowed" in do(app, action).session_state["refusal"]
    assert Store().load(owner.key) == before


def test_a_key_pressed_after_the_link_was_revoked_decides_nothing():
    owner = owner_of()
    app = review(work=owner.share("review"))
    owner.revoke("review")
    app = click(app, "cat")
    assert not owner.latest().log.labels and "story of animal" not in everything_sent(app)
    assert "revoked" in text(app)


@pytest.mark.parametrize(("choice", "kept"), [("Keep theirs", "dog"), ("Use mine", "fox")])
def test_both_decisions_are_shown_before_one_replaces_the_other(choice, kept):
    owner = owner_of()
    app = review(work=owner.share("review"), item="c")
    owner.record(label("c", "dog"))
    app = click(app, "fox")
    assert "decided it: **dog**. You chose **fox**" in text(app) and owner.latest().log.labels == {"c": "dog"}
    click(app, choice)
    assert owner.latest().log.labels == {"c": kept}


def test_a_reviewers_name_stays_text():
    owner = owner_of()
    app = review(work=owner.share("review"))
    app = click(ran(app.text_input(key="reviewer-name").set_value("![x](y) <b>")), "fox")
    (item,) = owner.latest().log.labels
    assert r"by \!\[x\]\(y\) \<b\>" in text(review(work=owner.key, item=item))
