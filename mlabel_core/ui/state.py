"""One visitor's current work, and its place in the address: `?work=KEY` once it is saved, else `?sample=SLUG`.

Of several questions, `?question=NAME` is the one that every page shows.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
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
from mlabel_core.ui.navigation import current_page
from mlabel_core.ui.shared_samples import sample_project
from mlabel_core.work.batch import with_batch
from mlabel_core.work.opening import open_project
from mlabel_core.work.project import Project, Setting
from mlabel_core.work.store import Store, saving_is_off
from mlabel_core.work.work import Work

T = TypeVar("T")

# Teachers hand out these pages' addresses.
_PAGES_WITHOUT_KEY = ("bayes", "paper")


@dataclass(frozen=True)
class Earlier:
    """Work that the visitor has left: its key if it is saved, else the only copy."""

    name: str
    work: Work | str


@dataclass
class Visit:
    """`linked` has, by question, the choices that a link gave: this tab shows them, and the work does not hold them."""

    work: Work | None = None
    question: str | None = None
    linked: dict[str, dict[str, Any]] = field(default_factory=dict)
    earlier: Earlier | None = None
    bad_link: str | None = None
    has_met_a_key: bool = False
    memo: Memo = field(default_factory=Memo)


def current_visit() -> Visit:
    visit: Visit = st.session_state.setdefault("visit", Visit())
    return visit


def current_work() -> Work:
    """The work that the address names or, after a change of page has emptied the address, the same as before."""
    visit = current_visit()
    _follow_address(visit)
    work = visit.work or _switch_to(_fresh_sample(DEFAULT_SAMPLE))
    work.refresh()
    _follow_question(visit, work.project)
    visit.has_met_a_key |= bool(work.key or st.query_params.get("work"))
    _write_address(work)
    return work


def current_project() -> Project:
    """The work at the question that this tab shows, with the choices of the link that opened it."""
    project, visit = current_work().project, current_visit()
    for question, choices in visit.linked.items():
        project = project.on(question).choosing(**choices)
    return project.on(_shown_question(current_work().project))


def latest_decisions() -> Callable[[Project], Project]:
    """For a download, which runs outside the page: lays on a project all that any tab has decided by then."""
    work = current_work()
    return lambda project: replace(project, history=work.latest().history)


def current_data() -> Dataset:
    return current_project().data


def open_uploads(uploads: Sequence[Upload], options: ReadOptions = DEFAULT_OPTIONS, *, name: str | None = None) -> None:
    """Starts new work on these files, or on a copy of the saved work among them."""
    start_work(open_project(uploads, options, name=name))


def start_work(project: Project) -> None:
    work = Work(project, _store())
    work.change(work.project, precious=True)
    _start(work)


def open_sample(slug: str) -> None:
    _start(_fresh_sample(slug))


def reread(options: ReadOptions, *, uploads: Sequence[Upload] | None = None) -> None:
    """Keeps the work, and reads its files in another way, or these `uploads` in their place."""
    project = current_work().project
    change_reading(project.reread(project.uploads if uploads is None else uploads, options))


def change_reading(reread: Project) -> None:
    work = current_work()
    work.change_reading(reread)
    current_visit().memo = Memo()
    _write_address(work)


def add_batch(uploads: Sequence[Upload]) -> None:
    change_reading(with_batch(current_work().project, uploads))


def choose_question(name: str) -> None:
    work = current_work()
    current_visit().question = name
    _write_address(work)


def follow_link(**choices: Any) -> None:
    """Shows the `settings` or `level` that the address gives. A link never changes saved work."""
    work, visit, question = current_work(), current_visit(), current_project().question
    own = work.project.on(question)
    if work.key is None:
        work.change(own.choosing(**choices).on(work.project.question))
        return
    before = visit.linked.pop(question, {})
    linked = {name: value for name, value in (before | choices).items() if value != getattr(own, name)}
    if linked:
        visit.linked[question] = linked
    if linked != before:
        st.rerun()  # The banner says so, and has been drawn.


def leave_link() -> None:
    current_visit().linked.pop(current_project().question, None)


def update_project(
    *,
    excluded: Collection[str] | None = None,
    groups: Mapping[str, str] | None = None,
    judges: Collection[str] | None = None,
    settings: Mapping[str, Setting] | None = None,
    level: str | None = None,
    order: Sequence[str] | None = None,
    question: str | None = None,
    extras: Mapping[str, Any] | None = None,
) -> None:
    """Replaces each choice that is given. `settings`, `level` and `order` go to `question`, or the shown one.

    `extras` are added to the work's own.
    """
    question = question or current_project().question
    work, linked = current_work(), current_visit().linked
    given = {"settings": settings, "level": level, "order": None if order is None else tuple(order)}
    own = {name: value for name, value in given.items() if value is not None}
    if still_linked := {name: value for name, value in linked.pop(question, {}).items() if name not in own}:
        linked[question] = still_linked
    project = work.project
    changed = replace(
        project.on(question).choosing(**own).on(project.question),
        excluded=project.excluded if excluded is None else frozenset(excluded),
        groups=project.groups if groups is None else dict(groups),
        judges=project.judges if judges is None else frozenset(judges),
        extras={**project.extras, **(extras or {})},
    )
    # A sample's address holds its settings and level. Anything else outlasts a reload only if the work is saved.
    marked = changed.judges != project.judges
    work.change(changed, precious=bool(changed.excluded or changed.groups or marked or order or extras))
    _write_address(work)


def adopt_decisions(of_question: str) -> None:
    """Counts the decisions on a question that the reading lacks as answers to the shown one."""
    work = current_work()
    work.change(replace(work.project, moved={**work.project.moved, of_question: current_project().question}))


def delete_work() -> None:
    """Deletes the current work from the store and from this visit, and returns to the first sample."""
    current_work().delete()
    current_visit().work = None
    open_sample(DEFAULT_SAMPLE)


def go_back() -> None:
    visit = current_visit()
    earlier, visit.earlier = visit.earlier, None
    if earlier is None:
        return
    if isinstance(earlier.work, Work):
        _switch_to(earlier.work)
    else:
        _open_saved(earlier.work)
    if visit.work:
        _write_address(visit.work)


def remembered(slot: str, key: object, compute: Callable[[], T]) -> T:
    """This visitor's latest value for `slot`, computed again when `key` differs. A Dataset equals only itself."""
    return current_visit().memo.get(slot, key, compute)


def _store() -> Store | None:
    return None if saving_is_off() else Store()


def _follow_address(visit: Visit) -> None:
    key, slug = st.query_params.get("work"), st.query_params.get("sample", "").strip().lower()
    if key and key != (visit.work and visit.work.key):
        _open_saved(key)
    if url.went_back() and not key and visit.work and not visit.work.precious:
        slug = slug or DEFAULT_SAMPLE
    # With both in the address, the saved work has just been opened, and so becomes the way back from the sample.
    if slug and slug != (visit.work and visit.work.project.sample):
        if slug in SAMPLES:
            _switch_to(_fresh_sample(slug))
        else:
            visit.bad_link = f"There is no sample {listed([slug])}. The samples are {listed([*SAMPLES], most=20)}."


def _follow_question(visit: Visit, project: Project) -> None:
    asked = st.query_params.get("question")
    if not asked or asked == visit.question:
        return
    if found := project.find_question(asked):
        visit.question = found
    else:
        visit.bad_link = (
            f"There is no question {listed([asked])}. This data has {listed([*project.datasets], most=12)}."
        )


def _shown_question(project: Project) -> str:
    return project.present_name(current_visit().question or project.question) or project.question


def _write_address(work: Work) -> None:
    is_private = current_page() not in _PAGES_WITHOUT_KEY
    key = work.key if is_private else None
    current_visit().question = _shown_question(work.project)
    question = current_visit().question if is_private and work.project.has_several else None
    slug = None if work.key else work.project.sample
    if slug == DEFAULT_SAMPLE and "sample" not in st.query_params:
        slug = None
    for name, value in (("sample", slug), ("work", key), ("question", question)):
        if value is None:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != value:
            st.query_params[name] = value


def _open_saved(key: str) -> None:
    store = _store()
    try:
        if store is None:
            raise InputError("This server was started with --no-save, so it holds none.")
        with st.spinner("Opening your saved work…"):
            _switch_to(Work.open(store, key))
    except InputError as error:
        current_visit().bad_link = f"The saved work in this address cannot be opened. {error}"


def _start(work: Work) -> None:
    _write_address(_switch_to(work))


def _switch_to(work: Work) -> Work:
    visit = current_visit()
    left, visit.work, visit.memo = visit.work, work, Memo()
    if not url.went_back() and st.query_params.get("question") == visit.question:
        st.query_params.pop("question", None)
    url.forget_names()
    visit.question, visit.linked = None, {}
    if left and left.precious:
        visit.earlier = Earlier(left.project.name, left.key if left.key and left.is_saved else left)
    elif visit.earlier and visit.earlier.work == work.key:
        visit.earlier = None
    return work


def _fresh_sample(slug: str) -> Work:
    return Work(sample_project(slug), _store())
