"""What visitors share, and that none of them has to wait for another."""

import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.inference.fitting import run
from mlabel_core.inference.settings import Settings
from mlabel_core.support import threads
from mlabel_core.support.memo import cached_property
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.support.progress import Stopped
from mlabel_core.ui import shared_samples
from mlabel_core.ui.shared_samples import is_shared, playable_fit, prepare_sample, sample_project
from mlabel_core.work.opening import read_again
from mlabel_core.work.project import Project

# Only a failing test waits this long.
PATIENCE = 60


def test_only_an_unchanged_sample_is_shared():
    project = sample_project("birds")
    assert is_shared(project.data) and project.data is sample_project("birds").data
    someone, item, name = project.data.assessors[0], project.data.items[0], project.data.classes[0]
    own = [
        sample_project("birds").with_assessors(excluded=frozenset([someone])).data,
        sample_project("birds").with_assessors(groups={someone: "experts"}).data,
        project.pinned({item: name}),
        read_again(project, project.uploads, project.options).data,
        Project.read(project.uploads, project.options).data,
    ]
    assert not any(map(is_shared, own))


@pytest.mark.parametrize("slug", ["pets", "judges"])
def test_a_prepared_sample_is_not_fitted_again_for_its_first_visitor(slug, monkeypatch):
    prepare_sample(slug)
    monkeypatch.setattr(shared_samples, "run", Mock(side_effect=AssertionError("fitted again")))
    app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=PATIENCE)
    app.query_params["sample"] = slug
    assert not app.run().exception
    assert app.metric


def test_a_class_that_opens_one_link_fits_it_once(monkeypatch):
    data, settings = sample_project("pets").data, Settings(method="em-prior", smoothing=0.123)
    monkeypatch.setattr(shared_samples, "run", fit := Mock(wraps=run))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: playable_fit(data, settings), range(8)))
    assert fit.call_count == 1 and all(result is results[0] for result in results)


def test_one_visitors_stop_is_not_anothers():
    data, settings = sample_project("pets").data, Settings(method="em-prior", smoothing=0.456)
    assert playable_fit(data, settings, Mock(side_effect=Stopped)).stopped
    assert playable_fit(data, settings).converged


def test_a_visitor_can_stop_waiting_for_anothers_fit():
    data, settings = sample_project("pets").data, Settings(method="em-prior", smoothing=0.789)
    begun, may_end = threading.Event(), threading.Event()

    def hold_up(*_):
        begun.set()
        assert may_end.wait(PATIENCE)

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(playable_fit, data, settings, hold_up)
        assert begun.wait(PATIENCE)
        assert playable_fit(data, settings, Mock(side_effect=Stopped)).stopped
        may_end.set()
        assert first.result().converged


def test_two_objects_work_out_a_cached_property_at_the_same_time():
    both_inside = threading.Barrier(2, timeout=PATIENCE)

    class Slow:
        @cached_property
        def place(self):
            return both_inside.wait()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda slow: slow.place, [Slow(), Slow()])) == [0, 1]


def test_a_small_job_ends_while_a_large_one_holds_every_thread():
    may_end, busy = threading.Event(), threading.Semaphore(0)

    def hold(_):
        busy.release()
        return may_end.wait(PATIENCE)

    with ThreadPoolExecutor(threads.N_THREADS) as pool:
        large = [pool.submit(threads.in_threads, hold, range(50)) for _ in range(threads.N_THREADS)]
        assert all(busy.acquire(timeout=PATIENCE) for _ in range(threads.N_THREADS * min(threads.N_THREADS, 2)))
        assert threads.in_threads(abs, [-1, -2, -3]) == [1, 2, 3]
        may_end.set()
        assert all(all(job.result()) for job in large)


@pytest.mark.parametrize("failing", range(4))
def test_an_error_on_any_thread_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        threads.in_threads(lambda part: 1 / (part - failing), range(4))
