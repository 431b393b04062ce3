"""Several visitors at once on a real server, each with numbers, a message and a table of their own."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.classroom import attend
from mlabel_core.teaching.samples import SAMPLES
from tests.browser.harness import Server


def test_a_class_on_a_cold_server_sees_its_own_answers_and_nobody_elses(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor(len(SAMPLES)) as pool:
        # A tour raises on a page's error, a wrong answer or another visitor's word.
        tours = list(pool.map(lambda seat: attend(server.url, seat, has_browser=False, think=0), range(len(SAMPLES))))
    assert [len(tour) for tour in tours] == [12] * len(SAMPLES)
    assert "Traceback" not in server.log.read_text()
