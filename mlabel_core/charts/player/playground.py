"""What the playground reports about its fits, beside the player."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.charts.player.plane import Plane
from mlabel_core.charts.player.recording import run_title
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.fitting import run
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import accuracy
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.options import Upload
from mlabel_core.reading.reader import read_files
from mlabel_core.support.arrays import Floats
from mlabel_core.teaching.experiments.simulation import simulate
from mlabel_core.teaching.experiments.world import World
from mlabel_core.work.export import table_bytes

SURE = 0.9
CERTAIN = 0.99
MISLED_SHARES = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)


def world_uploads(world: World) -> list[Upload]:
    """Returns a list of `Upload`s, the CSV files of votes, items and gold that `mlabel simulate` writes for this
    simulated labelling job.
    """
    return [Upload(f"{role}.csv", table_bytes(table, "csv"), role) for role, table in simulate(world).by_role().items()]


def world_data(world: World) -> Dataset:
    """Returns the simulated world's votes, features and gold as a Dataset."""
    return read_files(world_uploads(world)).one()


def scoreboard(results: Sequence[Result], *, wide: bool = False) -> pd.DataFrame:
    """Returns a table with a row for each fit: how often its labels and its classifier are right, and how sure.

    With `wide`, it also says how much of the wide map each classifier is certain of.
    """
    table = pd.DataFrame(map(_scores, results))
    if wide:
        table.insert(4, "map_certain", [_percent_certain(result) for result in results])
    return table


def _percent_certain(result: Result) -> float:
    """Returns the percentage of the wide map of two features on which the fit's classifier is nearly certain."""
    plane = Plane(result.data.features, np.arange(len(result.data.items)), wide=True)
    predicted = result.history[-1].predict(plane.grid(np.linspace(0, 1, 50)))
    return 100 * float(np.mean(predicted.max(axis=1) >= CERTAIN))


def _scores(result: Result) -> dict[str, object]:
    """Returns a dictionary, by column name, of how often one fit's labels and classifier are right, how sure they are
    and how many items the fit overturned. Shares are percentages.
    """
    prediction = result.history[-1].prediction
    is_right = result.label_positions == result.data.gold
    return {
        "method": run_title(result.settings),
        "labels_right": _percent_right(result.probabilities, result.data),
        "classifier_right": _percent_right(prediction, result.data),
        "classifier_confidence": 100 * prediction.max(axis=1).mean(),
        "overturned": result.overturned.sum(),
        "rightly_overturned": np.sum(result.overturned & is_right),
        "sure_but_wrong": np.sum(~is_right & (result.probabilities.max(axis=1) >= SURE)),
        "iterations": result.iterations,
    }


def survival(world: World, settings: Settings, shares: Sequence[float] = MISLED_SHARES) -> pd.DataFrame:
    """Returns a table of the percentage of labels right at the `start` and at the `end` of a simulated fit, indexed by
    the share of items on which a vote is moved to a wrong class.
    """
    rows = []
    for share in shares:
        data = world_data(replace(world, misled=share))
        history = run(data, settings, history_bytes=0).history
        rows.append([_percent_right(iteration.posterior, data) for iteration in (history[0], history[-1])])
    return pd.DataFrame(rows, index=pd.Index(shares), columns=["start", "end"])


def _percent_right(probabilities: Floats, data: Dataset) -> float:
    """Returns the percentage of gold items that these probabilities get right, or NaN without gold."""
    score = accuracy(probabilities, data)
    return 100 * score.value if score else np.nan
