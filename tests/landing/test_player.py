"""What the player shows at each step, against the fit's own numbers."""

import json

import numpy as np
import plotly.graph_objects as go
import pytest

from mlabel_core.charts.player import player_figure
from mlabel_core.charts.player.layout import full_player, side_by_side
from mlabel_core.charts.player.panel import told_apart
from mlabel_core.charts.player.wire import player_json
from mlabel_core.charts.theme import themed
from mlabel_core.inference.arrays import dataset_from_counts
from mlabel_core.inference.fitting import run
from mlabel_core.inference.settings import Settings
from mlabel_core.playback.items import telling_item
from mlabel_core.playback.recording import Recording
from tests.landing.odd_data import CASES, HOSTILE, dataset


def fitted(case, method, **settings):
    return run(dataset(case), Settings(method=method, C=1.0, max_iter=4, **settings))


def panels(player):
    return {panel.name: panel for column in player.columns for panel in column.panels}


def player_of(result, **options):
    return full_player(Recording([result]), telling_item(result), **options)


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


@pytest.mark.parametrize("method", ["majority", "naive", "em-prior", "em-assessors", "auto"])
@pytest.mark.parametrize("case", CASES)
def test_unusual_data_plays_on_fixed_axes(case, method):
    result = fitted(case, method)
    sent = json.loads(player_json(player_of(result), run="r"), parse_constant=refuse)
    assert len(sent["captions"]) == 1 + 2 * result.iterations + bool(result.calibration)
    for panel in (panel for column in sent["columns"] for panel in column["panels"]):
        low, high = panel["layout"]["xaxis"]["range"]
        assert low < high
        assert len(panel["layout"]["yaxis"]["range"]) == 2
        assert len({track["still"]["uid"] for track in panel["tracks"]}) == len(panel["tracks"])
        for track in panel["tracks"]:
            assert all(len(moving["at"]) == len(sent["captions"]) for moving in track["moving"].values())


def test_the_table_multiplies_out_and_waits_for_the_e_step():
    result = fitted("gaps", "em-prior")
    item = telling_item(result)
    cells = panels(player_of(result))["table"].tracks[-1].moving["text"]

    def table(step):
        spelled = [{"–": "nan", "&lt;0.001": "0"}.get(cell, cell) for cell in cells[step]]
        return np.array(spelled, float).reshape(3, 4).T

    counts = result.data.counts[item]
    prior, prediction, product, posterior = table(4)
    assert prior == pytest.approx(counts / counts.sum(), abs=0.005)
    assert prediction == pytest.approx(result.history[2].prediction[item], abs=0.005)
    assert product == pytest.approx(prior * prediction, abs=0.012)
    assert posterior == pytest.approx(result.history[2].posterior[item], abs=0.005)
    assert list(table(3)[1]) == list(prediction)
    assert list(table(3)[3]) == list(table(2)[3]) != list(posterior)


def test_the_m_step_moves_only_the_boundary_and_the_e_step_only_the_posteriors():
    player = player_of(fitted("unvoted items", "em-prior"))
    tracks = panels(player)["map"].tracks
    regions = [[track.moving["x"][step] for track in tracks if "fill" in track.still] for step in range(5)]
    colours = next(track for track in tracks if "customdata" in track.still).moving["marker.color"]
    assert regions[2] != regions[3] == regions[4]
    assert colours[2] == colours[3] != colours[4]
    assert "M-step" in player.captions[3].title
    assert "boundary moves" in player.captions[3].text
    assert "posteriors move" in player.captions[4].text


def test_overturned_items_are_ringed():
    result = fitted("many features", "em-prior")
    tracks = panels(player_of(result))["map"].tracks
    dots = next(track.still for track in tracks if "customdata" in track.still)
    rings = next(track.still for track in tracks if track.still.get("name") == "overturned")
    item_at = {(x, y): hover[0] for x, y, hover in zip(dots["x"], dots["y"], dots["customdata"], strict=True)}
    ringed = {item_at[place] for place in zip(rings["x"], rings["y"], strict=True)}
    assert ringed == set(np.flatnonzero(result.overturned)) != set()


def test_panels_follow_the_data_and_the_method():
    assert set(panels(player_of(fitted("gaps", "em-prior")))) == {"map", "labels", "accuracy", "followed", "table"}
    bare = panels(player_of(fitted("no features or gold", "dawid-skene")))
    assert set(bare) == {"map", "labels", "followed", "table", "ledger"}
    assert bare["map"].tracks[0].still["type"] == "heatmap"
    assert "c-assessor 0: " in "".join(bare["ledger"].tracks[0].moving["y"][-1])
    assert player_of(fitted("gaps", "auto")).captions[-1].title == "Calibration"
    still = panels(player_of(fitted("gaps", "majority")))
    assert set(still) == {"map", "table"}
    assert still["table"].title.startswith("Following")
    assert "ledger" not in panels(player_of(fitted("gaps", "dawid-skene", trust_gold=True)))


@pytest.mark.parametrize(("classes", "keys"), [(20, 20), (50, 0)])
def test_many_classes_have_a_legend_if_it_fits_and_a_hint_if_not(classes, keys):
    data = dataset_from_counts(np.eye(classes), np.random.default_rng(0).normal(size=(classes, 2)))
    panel = panels(player_of(run(data, Settings(method="majority"))))["map"]
    assert sum(track.still.get("x") == [None] for track in panel.tracks) == keys
    assert ("for its class" in panel.hint) == (not keys)


def test_large_data_plots_a_stated_sample_and_any_followed_item():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=5000)
    right = rng.binomial(3, 0.9, 5000)
    counts = np.where(truth[:, None] == [0, 1], right[:, None], 3 - right[:, None])
    result = run(dataset_from_counts(counts, rng.normal(3 * truth[:, None], 1, (5000, 3))), Settings(method="em-prior"))
    recording = Recording([result])
    outsider = int(np.setdiff1d(np.arange(5000), recording.items)[0])
    panel = panels(full_player(recording, outsider))["map"]
    shown = {hover[0] for track in panel.tracks for hover in track.still.get("customdata", [])}
    assert {outsider, *np.flatnonzero(result.overturned)} < shown
    assert f"of 5,000, with all {result.overturned.sum()} overturned" in panel.hint


def test_side_by_side_names_its_runs_and_the_triangle_places_posteriors():
    data = dataset("gaps")
    results = [run(data, Settings(method="em", C=1.0, classifier=kind, max_iter=3)) for kind in ("maxent", "kernel")]
    shown = panels(side_by_side(Recording(results), triangle=True))
    assert [shown[f"map-{at}"].title for at in (0, 1)] == ["EM", "EM, curved boundary"]
    dots = shown["triangle-1"].tracks[-1].at(-1)
    _, second, third = results[1].probabilities.T
    assert dots["x"] == pytest.approx(second + third / 2, abs=1e-3)
    assert dots["y"] == pytest.approx(third * np.sin(np.pi / 3), abs=1e-3)


@pytest.mark.parametrize(("case", "method"), [("markup in names", "em-assessors"), ("no features", "majority")])
def test_the_figure_has_a_frame_for_each_step_and_escapes_names(case, method):
    result = fitted(case, method)
    figure = player_figure(result)
    assert len(figure.frames) == 1 + 2 * result.iterations
    assert bool(figure.layout.sliders) == bool(result.iterations)
    assert HOSTILE[:5] not in json.dumps(json.loads(figure.to_json())).replace("<b>&lt;", "")


def test_a_legend_hangs_from_the_top_unless_its_figure_places_it():
    assert themed(go.Figure(), height=200, legend={"itemclick": False}).layout.legend.yref == "container"
    assert themed(go.Figure(), height=200, legend={"y": 0}).layout.legend.yref is None


def test_shortened_names_can_still_be_told_apart():
    assert told_apart(["cultivar 1", "personality disorder"], 12) == ["cultivar 1", "personality…"]
    assert told_apart(["strongly agree", "strongly against", "<b>"], 10) == ["…gly agree", "…y against", "&lt;b&gt;"]
