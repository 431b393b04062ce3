"""What a script and a terminal get for a reading that is not certain."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mlabel_core.cli import main

UNCLEAR = "id,eins,zwei,drei\n" + "".join(f"t{n},{n % 3},{n % 3},{n % 2}\n" for n in range(12))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "votes.csv").write_text(UNCLEAR)
    return tmp_path


def mlabel(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def inspected(*arguments):
    return json.loads(mlabel("inspect", "--json", *arguments).stdout)


def test_a_script_gets_no_figure_but_each_reading_with_its_option():
    refusal, offered = mlabel("agreement", "votes.csv"), inspected("votes.csv")["readings"]
    assert (refusal.exit_code, refusal.stdout) == (2, "")
    assert 1 < len(offered) <= 4
    for number, reading in enumerate(offered, 1):
        assert f"--reading {number}" in refusal.stderr
        chosen = inspected("votes.csv", "--reading", str(number))
        assert (chosen["doubts"], chosen["readings"][0]["mapping"]) == ([], reading["mapping"])
    assert mlabel("agreement", "votes.csv", "--accept", "all").exit_code == 0


def test_inspect_stops_at_a_doubt_only_when_strict():
    assert "Doubt:" in mlabel("inspect", "votes.csv").stdout
    assert mlabel("inspect", "votes.csv", "--strict").exit_code == 2


def test_only_a_settled_mapping_is_saved_and_it_reads_the_next_file(folder):
    assert mlabel("inspect", "votes.csv", "--save-mapping", "m.json").exit_code == 2
    assert mlabel("inspect", "votes.csv", "--accept", "all", "--save-mapping", "votes.csv").exit_code == 2
    assert ((folder / "m.json").exists(), (folder / "votes.csv").read_text()) == (False, UNCLEAR)
    mlabel("inspect", "votes.csv", "--layout", "wide", "--accept", "all", "--save-mapping", "m.json")
    (folder / "next.csv").write_text("id,eins,zwei,drei\nu1,0,1,1\n")
    later = inspected("next.csv", "--mapping", "m.json")
    assert (later["doubts"], later["counts"]) == ([], {"u1": {"0": 1, "1": 2}})


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="This system has no pseudo-terminals.")
def test_a_terminal_asks_for_a_number(folder):
    ours, theirs = os.openpty()
    os.write(ours, b"2\n")
    command = [sys.executable, "-c", "from mlabel_core.cli import main; main()", "inspect", "votes.csv"]
    subprocess.run(
        [*command, "--save-mapping", "m.json"],
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.DEVNULL,
        check=True,
        timeout=120,
    )
    os.close(theirs)
    os.close(ours)
    assert json.loads((folder / "m.json").read_text()) == inspected("votes.csv")["readings"][1]["mapping"]
