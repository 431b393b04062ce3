"""One visitor's current work, and its place in the address: `?work=KEY` once it is saved, else `?sample=SLUG`.

The key is the work's own or a shared link's. Of several questions, `?question=NAME` is the one that every page shows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import streamlit as st

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions, Upload
from mlabel_core.support.memo import Memo
from mlabel_core.support.wording import listed
from mlabel_core.teaching.samples import DEFAULT_SAMPLE, SAMPLES
from mlabel_core.ui import url
from mlabel_core.ui.access import browser_id
from mlabel_core.ui.navigation import current_page
from mlabel_core.ui.shared_samples import sample_project
from mlabel_core.work.access import Access
from mlabel_core.work.choices import AssessorChoices
from mlabel_core.work.opening import open_project
from mlabel_core.work.project import Project
from mlabel_core.work.rereading import read_again, with_reading_of
from mlabel_core.work.store import NoSuchWork, Store, saving_is_off
from mlabel_core.work.work import Work

T = TypeVar("T")

# Teachers hand out these pages' addresses.
_PAGES_WITHOUT_KEY = ("bayes", "paper")
_PROJECTED_PAGES = ("vote", "convergence", "disagreement")


@dataclass(frozen=True)
class Earlier:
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
    """Returns this tab's state."""
    visit: Visit = st.session_state.setdefault("visit", Visit())
    return visit


def current_access() -> Access:
    """Returns this visitor's hold on the work that the address names, or else on the same work as before."""
    visit = current_visit()
    if visit.access:
        visit.access.work.latest()
        if not visit.access.may("look"):
            visit.access = visit.written_key = None
            visit.bad_link = f"The saved work in this address cannot be opened. {NoSuchWork()}"
    _follow_address(visit)
    access = visit.access or _switch_to(_fresh_sample(DEFAULT_SAMPLE))
    _follow_question(visit, access.work.project)
    visit.has_met_a_key |= bool(access.key or st.query_params.get("work"))
    _write_address(access)
    return access


def current_work() -> Work:
    """Returns the current work, to read from. Changes go through `current_access`, which checks the visitor's link."""
    return current_access().work


def current_project() -> Project:
    """Returns the work at the question that this tab shows, with the choices that only this tab holds."""
    project, visit = current_work().project, current_visit()
    shown = _shown_question(project)
    for question, choices in visit.linked.items():
        project = project.on(question).choosing(**choices)
    return (_choosing_for_all(project, **visit.unsaved) if visit.unsaved else project).on(shown)


def current_data() -> Dataset:
    """Returns the shown question's votes, as a fit takes them."""
    return current_project().data


def latest_decisions() -> Callable[[Project], Project]:
    """Returns a function that gives a project everyone's latest decisions. A download calls it, outside the page."""
    access = current_access()
    return lambda project: replace(project, history=access.latest().history)


def open_uploads(uploads: Sequence[Upload], options: ReadOptions = DEFAULT_OPTIONS, *, name: str | None = None) -> None:
    """Starts new work on these files, or on a copy of the saved work among them."""
    start_work(open_project(uploads, options, name=name))


def start_work(project: Project) -> None:
    """Saves the project as new work of this browser's, and turns to it."""
    access = _owning(project)
    access.edit(lambda same: same, needs_saving=True)
    _write_address(_switch_to(access))


def open_sample(slug: str) -> None:
    """Turns to a sample, which is saved only once the visitor decides or chooses something."""
    _write_address(_switch_to(_fresh_sample(slug)))


def reread(options: ReadOptions, *, uploads: Sequence[Upload] | None = None) -> None:
    """Keeps the work, and reads its files in another way, or reads these `uploads` in their place."""
    project = current_work().project
    change_reading(read_again(project, project.uploads if uploads is None else uploads, options))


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
        access.edit(lambda project: project.on(question).choosing(**choices).on(project.question))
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


def update_project(*, extras: Mapping[str, Any] | None = None, question: str | None = None, **choices: Any) -> None:
    """Replaces each choice that is given, and adds `extras` to the work's own.

    `choices` are fields of `AssessorChoices`, or fields of `Choices` for `question` or else the shown question. If the
    visitor may not edit the work, only this tab shows the changes.
    """
    access, visit, shown = current_access(), current_visit(), current_project()
    question = question or shown.question
    own = {name: tuple(value) if name == "order" else value for name, value in choices.items() if value is not None}
    whole = {name: type(empty)(own.pop(name)) for name, empty in vars(AssessorChoices()).items() if name in own}
    if not access.may("edit"):
        visit.linked[question] = visit.linked.get(question, {}) | own
        visit.unsaved |= whole | ({"extras": {**shown.extras, **extras}} if extras else {})
        return
    if still_linked := {name: value for name, value in visit.linked.pop(question, {}).items() if name not in own}:
        visit.linked[question] = still_linked

    def change(project: Project) -> Project:
        chosen = project.on(question).choosing(**own).on(project.question)
        return _choosing_for_all(chosen, **whole, extras={**project.extras, **(extras or {})})

    # A sample's address holds its settings and level. Anything else outlasts a reload only if the work is saved.
    differs = any(value != getattr(shown.assessors, name) for name, value in whole.items())
    access.edit(change, needs_saving=bool(differs or own.get("order") or extras))
    _write_address(access)


def delete_work() -> None:
    """Deletes the current work from the store and from this visit, and returns to the first sample."""
    current_access().delete()
    current_visit().access = None
    open_sample(DEFAULT_SAMPLE)


def go_back() -> None:
    """Returns to the work that the visitor left last."""
    visit = current_visit()
    earlier, visit.earlier = visit.earlier, None
    if earlier is None:
        return
    if isinstance(earlier.work, Access):
        _switch_to(earlier.work)
    else:
        _open_saved(earlier.work)
    if visit.access:
        _write_address(visit.access)


def remembered(slot: str, key: object, compute: Callable[[], T]) -> T:
    """Returns this visitor's value for `slot`, computed again when `key` differs. A Dataset equals only itself."""
    return current_visit().memo.get(slot, key, compute)


def _choosing_for_all(project: Project, extras: Mapping[str, Any] | None = None, **assessors: Any) -> Project:
    """Returns the project with these fields of `AssessorChoices` replaced, and with `extras` if they are given."""
    return replace(project.with_assessors(**assessors), extras=extras or project.extras)


def _store() -> Store | None:
    """Returns the store, or None if the server saves nothing."""
    return None if saving_is_off() else Store()


def _follow_address(visit: Visit) -> None:
    """Turns to the saved work or the sample that the address names, if it is not the current one."""
    key, slug = st.query_params.get("work"), st.query_params.get("sample", "").strip().lower()
    if key and key not in (visit.access and visit.access.key, visit.written_key):
        _open_saved(key)
    if url.went_back() and not key and visit.access and not visit.access.work.needs_saving:
        slug = slug or DEFAULT_SAMPLE
    # With both in the address, the saved work has just been opened, and so becomes the way back from the sample.
    if slug and slug != (visit.access and visit.access.work.project.sample):
        if slug in SAMPLES:
            _switch_to(_fresh_sample(slug))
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


def _open_saved(key: str) -> None:
    """Turns to the work that this key leads to, or says why it cannot be opened."""
    try:
        with st.spinner("Opening your saved work…"):
            access = Access.open(key, _store(), browser_id())
        if access.role == "vote" and access.browser == access.work.maker:
            access = replace(access, link=None)
        access.require("look")
        _switch_to(access)
    except InputError as error:
        reason = "This server was started with --no-save, so it holds none." if saving_is_off() else error
        current_visit().bad_link = f"The saved work in this address cannot be opened. {reason}"


def _switch_to(access: Access) -> Access:
    """Makes this the tab's work, keeps a way back to the work that it replaces, and returns the access."""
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
    """Returns this browser's access to new work on the project, as its maker."""
    return Access(Work(project, _store(), browser_id()), browser_id())


def _fresh_sample(slug: str) -> Access:
    """Returns this browser's access to new work on a sample."""
    return _owning(sample_project(slug))
