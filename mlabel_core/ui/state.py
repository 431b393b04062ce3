"""One visitor's current work, and its place in the address: `?work=KEY` once it is saved, else `?sample=SLUG`.

The key is the work's own or a shared link's. Of several questions, `?question=NAME` is the one that every page shows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.memo import Memo
from mlabel_core.support.wording import listed
from mlabel_core.teaching.samples import DEFAULT_SAMPLE, SAMPLES
from mlabel_core.ui import url
from mlabel_core.ui.navigation import browser_id, current_page
from mlabel_core.ui.shared_samples import sample_project
from mlabel_core.work.opening import open_project, read_again, with_reading_of
from mlabel_core.work.project import Project
from mlabel_core.work.store import NoSuchWork, chosen_store, saving_is_off
from mlabel_core.work.work import Access, Work

T = TypeVar("T")

# Teachers hand out these pages' addresses.
_PAGES_WITHOUT_KEY = ("bayes", "paper")
_PROJECTED_PAGES = ("vote", "convergence", "disagreement")


class Earlier(NamedTuple):
    """Work that the visitor has left: its key if it is saved, else the only copy."""

    name: str
    work: Access | str


@dataclass
class Visit:
    """All that the server holds for one browser tab.

    Attributes:
        linked: by question, choices that this tab shows and the work does not hold. A link gave them, or a visitor
            who may not edit the work made them.
        unsaved: such a visitor's choices for the whole work, which are `extras` and fields of `AssessorChoices`.
        written_key: the key that was last written into the address.
    """

    access: Access | None = None
    question: str | None = None
    linked: dict[str, dict[str, Any]] = field(default_factory=dict)
    unsaved: dict[str, Any] = field(default_factory=dict)
    earlier: Earlier | None = None
    bad_link: str | None = None
    has_met_a_key: bool = False
    written_key: str | None = None
    memo: Memo = field(default_factory=Memo)


def current_visit() -> Visit:
    """Returns the `Visit` that holds this browser tab's state."""
    visit: Visit = st.session_state.setdefault("visit", Visit())
    return visit


def current_access() -> Access:
    """Returns an `Access`, which holds the open `Work` and what this visitor may do to it. The work is the one that the
    URL names, or else the same as before, or at first the default sample.
    """
    visit = current_visit()
    if visit.access:
        visit.access.work.latest()
        if not visit.access.may("look"):
            visit.access = visit.written_key = None
            visit.bad_link = f"The saved work in this address cannot be opened. {NoSuchWork()}"
    _follow_address(visit)
    access = visit.access or _switch_to(_owning(sample_project(DEFAULT_SAMPLE)))
    _follow_question(visit, access.work.project)
    visit.has_met_a_key |= bool(access.key or st.query_params.get("work"))
    _write_address(access)
    return access


def current_work() -> Work:
    """Returns the open `Work`, which holds the project and how it is saved and shared. It is only for reading: changes
    go through `current_access`, which checks the visitor's link.
    """
    return current_access().work


def current_project() -> Project:
    """Returns the open `Project`, set to the question that this browser tab shows, and with the unsaved choices that
    only this tab holds.
    """
    project, visit = current_work().project, current_visit()
    for question, choices in visit.linked.items():
        project = project.choosing(question, **choices)
    return _choosing_for_all(project, **visit.unsaved).on(_shown_question(project))


def current_data() -> Dataset:
    """Returns the shown question's Dataset, as a fit takes it."""
    return current_project().data


def latest_decisions() -> Callable[[Project], Project]:
    """Returns a function that takes a project and returns it with everyone's latest decisions, for a download."""
    access = current_access()
    return lambda project: replace(project, history=access.latest().history)


def open_uploads(uploads: Sequence[Upload], *, name: str | None = None) -> None:
    """Starts new work on these files, or on a copy of the saved work among them."""
    start_work(open_project(uploads, ReadOptions(), name=name))


def start_work(project: Project) -> None:
    """Saves the project as new work of this browser's, and turns to it."""
    access = _owning(project)
    access.edit(lambda same: same, needs_saving=True)
    _write_address(_switch_to(access))


def open_sample(slug: str) -> None:
    """Turns to a sample, which is saved only once the visitor decides or chooses something."""
    _write_address(_switch_to(_owning(sample_project(slug))))


def reread(options: ReadOptions) -> None:
    """Keeps the work, and reads its files again with these options."""
    change_reading(read_again(current_work().project, current_work().project.uploads, options))


def change_reading(reread: Project) -> None:
    """Takes the files and the reading of `reread`, and keeps whatever was decided while they were being read."""
    access = current_access()
    differs = (reread.uploads, reread.options) != (access.work.project.uploads, access.work.project.options)
    access.edit(lambda project: with_reading_of(project, reread), needs_saving=differs)
    current_visit().memo = Memo()
    _write_address(access)


def choose_question(name: str) -> None:
    """Shows this question on every page."""
    access = current_access()
    current_visit().question = name
    _write_address(access)


def follow_link(**choices: Any) -> None:
    """Shows the fields of `Choices` that the address gives. A link never changes saved work."""
    access, visit, question = current_access(), current_visit(), current_project().question
    if access.key is None:
        access.edit(lambda project: project.choosing(question, **choices))
        return
    own, before = access.work.project.on(question).chosen, visit.linked.pop(question, {})
    linked = {name: value for name, value in (before | choices).items() if value != getattr(own, name)}
    if linked:
        visit.linked[question] = linked
    if linked != before:
        st.rerun()  # The banner says so, and has been drawn.


def leave_link() -> None:
    """Shows the saved choices in place of those that only this tab holds."""
    current_visit().linked.pop(current_project().question, None)
    current_visit().unsaved = {}


def update_project(*, question: str | None = None, **choices: Any) -> None:
    """Replaces each choice that is given. If the visitor may not edit the work, only this tab shows the changes.

    `choices` are fields of `Choices` for `question` or else the shown question, fields of `AssessorChoices`, or
    `extras` to add to the work's own.
    """
    access, visit, shown = current_access(), current_visit(), current_project()
    question = question or shown.question
    before = {**vars(shown.assessors), "extras": {}}
    own = {name: tuple(value) if name == "order" else value for name, value in choices.items() if value is not None}
    whole = {name: type(value)(own.pop(name)) for name, value in before.items() if name in own}
    if not access.may("edit"):
        visit.linked[question] = visit.linked.get(question, {}) | own
        visit.unsaved |= whole
        return
    if still_linked := {name: value for name, value in visit.linked.pop(question, {}).items() if name not in own}:
        visit.linked[question] = still_linked
    # A sample's address holds its settings and level. Anything else outlasts a reload only if the work is saved.
    is_lasting = bool(own.get("order")) or any(value != before[name] for name, value in whole.items())
    access.edit(lambda project: _choosing_for_all(project.choosing(question, **own), **whole), needs_saving=is_lasting)
    _write_address(access)


def delete_work() -> None:
    """Deletes the current work from the store and from this visit, and returns to the first sample."""
    current_access().delete()
    current_visit().access = None
    open_sample(DEFAULT_SAMPLE)


def go_back() -> None:
    """Turns back to the work that the visitor left last."""
    visit = current_visit()
    earlier, visit.earlier = visit.earlier, None
    if earlier and (access := _opened(earlier.work) if isinstance(earlier.work, str) else earlier.work):
        _write_address(_switch_to(access))


def remembered(slot: str, key: object, compute: Callable[[], T]) -> T:
    """Returns what `compute` gives, cached for this visitor under the name `slot` until `key` differs or the visitor
    opens other work.

    In a key, a Dataset equals only itself.
    """
    return current_visit().memo.get(slot, key, compute)


def _choosing_for_all(project: Project, extras: Mapping[str, Any] | None = None, **assessors: Any) -> Project:
    """Returns the `Project` with the choices that hold for all questions updated: the given fields of its
    `AssessorChoices` are replaced, and `extras` are added to its own.
    """
    project = project.with_assessors(**assessors) if assessors else project
    return replace(project, extras={**project.extras, **extras}) if extras else project


def _follow_address(visit: Visit) -> None:
    """Turns to the saved work or the sample that the address names, if it is not the current one."""
    key, slug = st.query_params.get("work"), st.query_params.get("sample", "").strip().lower()
    if key and key not in (visit.access and visit.access.key, visit.written_key) and (access := _opened(key)):
        _switch_to(access)
    if url.went_back() and not key and visit.access and not visit.access.work.needs_saving:
        slug = slug or DEFAULT_SAMPLE
    # With both in the address, the saved work has just been opened, and so becomes the way back from the sample.
    if slug and slug != (visit.access and visit.access.work.project.sample):
        if slug in SAMPLES:
            _switch_to(_owning(sample_project(slug)))
        else:
            visit.bad_link = f"There is no sample {listed([slug])}. The samples are {listed([*SAMPLES], most=20)}."


def _follow_question(visit: Visit, project: Project) -> None:
    """Shows the question that the address names, or says that there is no such question."""
    asked = st.query_params.get("question")
    if not asked or asked == visit.question:
        return
    if found := project.find_question(asked):
        visit.question = found
    else:
        names = listed([*project.datasets], most=12)
        visit.bad_link = f"There is no question {listed([asked])}. This data has {names}."


def _shown_question(project: Project) -> str:
    """Returns the present name of the question that this tab shows."""
    return project.present_name(current_visit().question or project.question) or project.question


def _write_address(access: Access) -> None:
    """Writes the sample, the visitor's own key and the question into the address."""
    project, is_private = access.work.project, current_page() not in _PAGES_WITHOUT_KEY
    current_visit().question = _shown_question(project)
    question = current_visit().question if is_private and project.has_several else None
    slug = None if access.key else project.sample
    if slug == DEFAULT_SAMPLE and "sample" not in st.query_params:
        slug = None
    key = access.key if is_private else None
    if key and current_page() in _PROJECTED_PAGES and access.role == "owner":
        key = access.links.get("vote", key)  # This address is on the big screen, and the class has this key already.
    current_visit().written_key = key if key != access.key else None
    for name, value in (("sample", slug), ("work", key), ("question", question)):
        if value is None:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != value:
            st.query_params[name] = value


def _opened(key: str) -> Access | None:
    """Returns an `Access`, which holds the saved work that the key opens and what this browser may do to it. Returns
    None if the work cannot be opened, and the page's banner then says why.
    """
    try:
        with st.spinner("Opening your saved work…"):
            access = Access.open(key, chosen_store(), browser_id())
        if access.role == "vote" and access.browser == access.work.maker:
            access = replace(access, link=None)
        access.require("look")
    except InputError as error:
        reason = "This server was started with --no-save, so it holds none." if saving_is_off() else error
        current_visit().bad_link = f"The saved work in this address cannot be opened. {reason}"
        return None
    return access


def _switch_to(access: Access) -> Access:
    """Makes the work of the given `Access` the one that this browser tab shows, keeps a way back to the work that it
    replaces, and returns the same `Access`.
    """
    visit = current_visit()
    left, visit.access, visit.memo = visit.access, access, Memo()
    if not url.went_back() and st.query_params.get("question") == visit.question:
        st.query_params.pop("question", None)
    url.forget_names()
    visit.question, visit.linked, visit.unsaved = None, {}, {}
    if left and left.work.needs_saving:
        visit.earlier = Earlier(left.work.project.name, left.key if left.key and left.work.is_saved else left)
    elif visit.earlier and visit.earlier.work == access.key:
        visit.earlier = None
    return access


def _owning(project: Project) -> Access:
    """Wraps the project in a new `Work`, and returns an `Access` to it that has this browser as its owner."""
    return Access(Work(project, chosen_store(), browser_id()), browser_id())
