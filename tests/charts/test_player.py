"""What the player shows at each step, against the fit's own numbers."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.linear_model import LogisticRegression

from mlabel_core.analysis.outcome.items import telling_item
from mlabel_core.charts.player.figure import player_figure
from mlabel_core.charts.player.layout import full_player, side_by_side
from mlabel_core.charts.player.panel import bars_panel
from mlabel_core.charts.player.playground import world_data
from mlabel_core.charts.player.recording import Recording
from mlabel_core.charts.player.regression import regression_player
from mlabel_core.charts.theme import themed
from mlabel_core.inference.fitting import dataset_from_counts, run
from mlabel_core.inference.result import ledger
from mlabel_core.inference.settings import Settings
from mlabel_core.teaching.experiments.regression import RegressionRun
from mlabel_core.teaching.experiments.world import SCENES, Line
from tests.charts.odd_data import CASES, HOSTILE, dataset, uploads
from tests.reading.files import read_sources, read_uploads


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
    sent = json.loads(player_of(result).to_json("r"), parse_constant=refuse)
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
    cells = panels(player_of(result))["table"].tracks[-1].steps

    def table(step):
        spelled = [{"–": "nan", "&lt;0.001": "0"}.get(cell, cell) for cell in cells[step]["text"]]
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
    regions = [[track.at(step)["x"] for track in tracks if "fill" in track.still] for step in range(5)]
    colours = [step["marker_color"] for step in next(track for track in tracks if "customdata" in track.still).steps]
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
    assert "c-assessor 0: " in "".join(bare["ledger"].tracks[0].at(-1)["y"])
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
def test_the_figure_shows_the_players_last_step_and_escapes_names(case, method):
    result = fitted(case, method)
    figure = player_figure(result)
    last = panels(side_by_side(Recording([result])))["map-0"].tracks
    assert list(figure.data) == list(go.Figure([track.at(-1) for track in last]).data)
    assert HOSTILE[:5] not in json.dumps(json.loads(figure.to_json())).replace("<b>&lt;", "")


def test_a_legend_hangs_from_the_top_unless_its_figure_places_it():
    assert themed(go.Figure(), height=200, legend={"itemclick": False}).layout.legend.yref == "container"
    assert themed(go.Figure(), height=200, legend={"y": 0}).layout.legend.yref is None


@pytest.mark.parametrize("features", [0, 2])
@pytest.mark.parametrize("ending", ["", " as agreed by the second working party"])
def test_long_names_that_begin_alike_are_told_apart_in_every_panel(features, ending):
    start = "https://example.org/ontology/2024/release/animals/birds/passerines/"
    plain = read_uploads(uploads(items=18, features=features))
    data = replace(
        plain,
        items=pd.Index([f"{start}{n}{ending}" for n in range(18)]),
        classes=pd.Index([f"{start}{name}{ending}" for name in ("finch", "robin", "wren")]),
    )
    recording = Recording([run(data, Settings(method="dawid-skene"))])
    players = [full_player(recording, item, triangle=True) for item in (1, 11, 17)]
    assert len({panels(player)["followed"].title for player in players}) == 3
    shown = panels(players[0])
    hovers = next(track.still["customdata"] for track in shown["map"].tracks if "customdata" in track.still)
    assert len({name for _, name, _ in hovers}) == 18
    assert len({story.split("Final label: ")[1][:-5].strip(" (") for _, _, story in hovers}) == 3
    assert len(set(shown["triangle"].tracks[3].still["text"])) == 3
    favoured, rival = shown["ledger"].hint.removeprefix("Odds of ").removesuffix(".").split(" against ")
    assert favoured != rival


def test_the_legend_explains_ties_whenever_one_is_drawn():
    def keys(result):
        return [track.still["name"] for track in panels(player_of(result))["map"].tracks if track.still["showlegend"]]

    settled = run(read_uploads(uploads(assessors=2)), Settings(method="em-prior"))
    assert not settled.is_tied.any()
    assert "tie: no class leads" in keys(settled)
    assert not any("tie" in key for key in keys(fitted("one assessor", "em-prior")))
    heatmap = panels(player_of(fitted("ties", "majority")))["map"]
    assert "tie: no class leads" in [track.still.get("name") for track in heatmap.tracks]


@pytest.mark.parametrize("method", ["em-prior", "dawid-skene", "auto"])
def test_the_sentence_on_an_overturned_item_multiplies_out_to_its_posterior(method):
    result = run(read_uploads(uploads(items=200, assessors=5)), Settings(method=method))
    recording, classes = Recording([result]), list(result.data.classes)
    assert result.overturned.any()
    for item in np.flatnonzero(result.overturned)[:8]:
        text = full_player(recording, item).story.text
        most, rival, fewer, label = re.match(
            r'Overturned: its votes are (\d) for "(.*?)" and (\d) for "(.*?)"', text
        ).groups()
        label, rival, counts = classes.index(label), classes.index(rival), result.data.counts[item]
        assert (label, int(most), int(fewer)) == (result.label_positions[item], counts.max(), counts[label])
        odds = np.prod(
            [
                float(size) ** (1 if name == classes[label] else -1)
                for name, size in re.findall(r'favour "(.*?)" by ([\d.]+) to 1', text)
            ]
        ) * (int(fewer) / int(most) if method == "em-prior" else 1)
        posterior = result.history[-1].posterior[item]
        assert "over 1,000" in text or odds == pytest.approx(posterior[label] / posterior[rival], rel=0.1)


@pytest.mark.parametrize(
    ("case", "settings", "item", "words"),
    [
        ("unvoted items", {"method": "em-prior"}, "c-item 0", "It has no votes, and its features favour"),
        ("gaps", {"method": "auto", "trust_gold": True}, "c-item 0", 'pinned to the trusted class "c0"'),
        ("counts only", {"method": "majority"}, "b", '"dog" and "fox" are equally probable'),
        ("counts only", {"method": "majority"}, "a", 'Upheld: its votes are 3 for "cat" and 1 for "dog"'),
        ("counts only", {"method": "auto"}, "a", "allowing for wrong votes"),
    ],
)
def test_the_sentence_on_other_items_says_what_settled_them(case, settings, item, words):
    result = run(dataset(case), Settings(**settings))
    assert words in full_player(Recording([result]), result.data.items.get_loc(item)).story.text


@pytest.mark.parametrize("case", ["gaps", "no features", "counts only", "unvoted items"])
def test_under_auto_the_table_and_the_ledger_give_the_posterior_at_every_iteration(case):
    result = run(dataset(case), Settings())
    for state in result.history[1:]:
        product = state.prior * state.prediction
        np.testing.assert_allclose(state.posterior, product / product.sum(axis=1, keepdims=True))
    for item in range(0, len(result.data.items), 3):
        for state, posterior in [*((each, each.posterior) for each in result.history), (None, result.probabilities)]:
            reasons = ledger(result, item, iteration=state)
            with np.errstate(divide="ignore", invalid="ignore"):
                expected = np.nan_to_num(np.log(posterior[item, reasons.favoured] / posterior[item, reasons.rival]))
            assert np.nan_to_num(sum(line.log_odds for line in reasons.lines)) == pytest.approx(expected, abs=1e-5)


def test_the_expert_scene_shows_whom_the_fit_trusts():
    scene = SCENES["expert"]
    data = world_data(scene.world)
    trust = panels(side_by_side(Recording([run(data, each) for each in scene.runs])))["trust"]
    learned = dict(zip(trust.yaxis["ticktext"], trust.tracks[0].at(-1)["x"][1::3], strict=True))
    assert learned.pop("sim-expert") > 0.85 > 0.6 > max(learned.values())
    assert trust.tracks[0].at(-1)["x"][1::3] == pytest.approx(trust.tracks[-1].still["x"], abs=0.08)


def test_a_bar_of_no_length_still_has_its_figure():
    panel = bars_panel("Reliability", ["Ana", "Ben"], np.array([[1.0, 1.0], [1.4, 0.0]]), {"range": [0, 2]}, ".2f")
    assert panel.tracks[-1].at(-1)["text"] == ["1.40", "0.00"]


def test_a_fit_with_the_users_own_classifier_plays():
    result = fitted("gaps", "em-prior", classifier=LogisticRegression())
    assert len(player_of(result).captions) == 1 + 2 * result.iterations
    assert player_figure(result).data


@pytest.mark.parametrize("line", [Line(), Line(distractors=0), Line(items=10, noise=2.0, distractors=5)])
def test_the_regression_scene_moves_the_line_and_the_weights_in_turn(line):
    player = regression_player(RegressionRun(line))
    json.loads(player.to_json("r"), parse_constant=refuse)
    *_, dots, naive, fitted_line = panels(player)["candidates"].tracks
    assert fitted_line.at(1)["y"] == fitted_line.at(2)["y"] == naive.still["y"]
    assert dots.at(0) == dots.at(1)
    assert (dots.at(1) != dots.at(2)) == bool(line.distractors)


def ratings(steps, *, features=False, spelled=str):
    """Four raters of whom the first is harsh by a fifth of the scale, and the last as kind."""
    rng = np.random.default_rng(0)
    score = rng.uniform(0.2, 0.8, 90)
    given = (score[:, None] + [-0.2, 0, 0, 0.2] + rng.normal(0, 0.08, (90, 4))).clip(0, 1) * (steps - 1)
    votes = pd.DataFrame(given.round().astype(int), columns=["Ana", "Ben", "Chi", "Dee"]).map(spelled)
    items = pd.DataFrame({"item": range(90), "size": score + rng.normal(0, 0.1, 90)})
    long = votes.rename_axis("item").reset_index().melt("item", var_name="assessor", value_name="label")
    return read_sources(long, items=items if features else None)


@pytest.mark.parametrize(
    ("steps", "features", "method"), [(5, False, "auto"), (101, True, "auto"), (12, False, "majority")]
)
def test_on_a_scale_the_posterior_is_drawn_in_order_and_in_one_sequence_of_colours(steps, features, method):
    result = run(ratings(steps, features=features), Settings(method=method, level="interval"))
    player = full_player(Recording([result]), 3)
    json.loads(player.to_json("r"), parse_constant=refuse)
    bars = panels(player)["scale"].tracks[0].at(-1)
    posterior = result.posteriors.iloc[3].rename(int).sort_index()
    assert bars["x"] == posterior.index.tolist()
    assert bars["y"] == pytest.approx(posterior.tolist(), abs=1e-3)
    brightness = [np.dot(list(bytes.fromhex(colour[1:])), [0.3, 0.59, 0.11]) for colour in bars["marker"]["color"]]
    assert brightness == sorted(brightness)
    assert panels(player)["scale"].tracks[-1].still["x"] == pytest.approx([result.scores["score"].iloc[3]], abs=0.1)
    assert player.story.text.startswith("Overturned") == (steps == 5 and result.overturned[3])
    assert any(
        track.still.get("name") == "overturned" and track.still["showlegend"] for track in panels(player)["map"].tracks
    ) == (steps == 5)
    assert "scale" not in panels(player_of(run(result.data, Settings(method=method))))


def test_a_scale_of_words_keeps_its_order_and_the_sentence_gives_the_score():
    words = ["never", "rarely", "sometimes", "often", "always"]
    data = ratings(5, spelled=words.__getitem__)
    result = run(data, Settings(level="ordinal", order=words))
    player = full_player(Recording([result]), 3)
    assert panels(player)["scale"].xaxis["ticktext"] == panels(player)["map"].xaxis["ticktext"] == words
    score, low, high = result.scores.iloc[3]
    assert f"its score is {score:.1f} (95% interval {low:.1f} to {high:.1f})" in player.story.text
    assert 'ith "never" as 1 and "always" as 5' in player.story.text
    given, adjusted = (track.still["x"] for track in panels(player)["scale"].tracks[2:4])
    assert np.subtract(adjusted, given) == pytest.approx([0.8, 0, 0, -0.8], abs=0.2)
    assert "leniency and noise" in player.captions[1].text
