"""Writing a file never costs the user another, and leaves nothing half written."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from click.testing import CliRunner

from mlabel_core.cli import main
from mlabel_core.data.errors import InputError
from mlabel_core.work.export import FORMATS, write_atomically, write_table

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def test_simulate_keeps_other_files_of_its_names(tmp_path):
    for mine in ("first", "second"):
        (tmp_path / "votes.csv").write_text(mine)
        run = CliRunner().invoke(main, ["simulate", "--items", "9", "--out", str(tmp_path)])
    assert "votes.csv.2.bak" in run.output
    kept = {file.name: file.read_text() for file in tmp_path.glob("*.bak")}
    assert kept == {"votes.csv.1.bak": "first", "votes.csv.2.bak": "second"}


def test_no_output_replaces_a_store(tmp_path):
    store = tmp_path / "work.sqlite3"
    with closing(sqlite3.connect(store)) as database:
        database.execute("CREATE TABLE work (key)")
    (link := tmp_path / "labels.csv").symlink_to(store)
    before = store.read_bytes()
    with pytest.raises(InputError, match="saved work"):
        write_atomically(store, b"x")
    with pytest.raises(InputError, match="saved work"):
        write_table(pd.DataFrame({"item": [1]}), link)
    assert store.read_bytes() == before


@posix
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", FORMATS)
def test_a_full_disk_is_a_message(tmp_path, format):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(InputError, match="too large"):
            write_table(pd.DataFrame({"item": range(5000)}), tmp_path / f"labels.{format}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


@posix
def test_termination_leaves_no_draft(tmp_path):
    script = """if True:
        import signal, pandas, mlabel_core.work.export as export
        export.csv.write_csv = lambda *_: signal.raise_signal(signal.SIGTERM)
        export.write_table(pandas.DataFrame({"item": [1]}), "labels.csv")
    """
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False)
    assert (run.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])
