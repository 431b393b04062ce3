"""From DataFrames to the result, beside the peers: `python -m benchmarks.speed [JOB...] [--shuffled] [--profile]`.

It fails if an answer differs from the peer's, or a job is not as much faster as is required of it.
"""

import cProfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np
import pandas as pd
from scipy import sparse

import mlabel_core as ml
from benchmarks import peers
from benchmarks.base_case import CLASSES, FEATURES, ITEMS, simulated
from benchmarks.measuring import print_heading, print_row, timed
from mlabel_core.support import threads
from mlabel_core.teaching.experiments.simulation import Tables

REPEATS = 7
PROFILED_LINES = 8


@dataclass(frozen=True)
class Job:
    """`floor` takes our answer, and `check` both: it says how far apart they are, and whether that is near enough."""

    title: str
    ours: Callable[[Tables], Any]
    peer: Callable[[Tables], Any]
    floor: Callable[[Tables, Any], float]
    check: Callable[[Tables, Any, Any], tuple[str, bool]]
    required: float
    aim: float
    integer_ids: bool = False

    def given(self, tables: Tables) -> Tables:
        return (
            replace(tables, votes=tables.votes.apply(lambda ids: pd.factorize(ids)[0])) if self.integer_ids else tables
        )


def vote_products(tables: Tables) -> float:
    """Seconds for the two sparse products of one Dawid-Skene iteration."""
    item, assessor, label = (pd.factorize(column)[0].astype(np.int32) for _, column in tables.votes.items())
    tally = sparse.csr_array((np.ones(len(item)), (item, assessor * CLASSES + label)))
    posterior = np.ones((ITEMS, CLASSES))
    return timed(lambda: tally @ (tally.T @ posterior), REPEATS)[0]


def feature_products() -> float:
    """Seconds for one prediction and one gradient, in single precision."""
    design, weights = np.ones((FEATURES + 1, ITEMS), np.float32), np.ones((CLASSES, FEATURES + 1), np.float32)
    return timed(lambda: design @ (weights @ design).T, REPEATS)[0]


def posteriors_within(most: float, _: Tables, result: ml.Result, theirs: pd.DataFrame) -> tuple[str, bool]:
    ours = result.posteriors
    furthest = (ours - theirs.reindex_like(ours)).abs().to_numpy().max()
    return f"posteriors within {furthest:.1g}", furthest <= most


def same_alpha(_: Tables, found: Any, theirs: float) -> tuple[str, bool]:
    ours = found.krippendorff_alpha.value
    return f"alpha {ours:.6f} against {theirs:.6f}", abs(ours - theirs) < 1e-6


def as_accurate(tables: Tables, result: ml.Result, theirs: pd.DataFrame) -> tuple[str, bool]:
    truth = tables.gold.set_index("item")["label"]
    ours, peer = ((labels.reindex(truth.index) == truth).mean() for labels in (result.labels, theirs.idxmax(axis=1)))
    return f"{ours:.1%} right against {peer:.1%}", ours >= peer


def crowdlab(tables: Tables) -> pd.DataFrame:
    features = tables.items.set_index("item")
    return peers.crowdlab(tables.votes, features.index, features.to_numpy())


DAWID_SKENE = Job(
    "Dawid-Skene, 20 iterations",
    lambda tables: ml.fit(ml.read(tables.votes), "dawid-skene", shrinkage=0, max_iter=20, tol=0),
    lambda tables: peers.crowd_kit("DawidSkene", tables.votes, n_iter=20, tol=-np.inf),
    lambda tables, result: result.iterations * vote_products(tables),
    partial(posteriors_within, 1e-9),
    required=25,
    aim=50,
)
JOBS = {
    "dawid-skene": DAWID_SKENE,
    "integer-ids": replace(DAWID_SKENE, title="The same with integer ids", required=25, aim=50, integer_ids=True),
    "em-prior": Job(
        "EM+Prior, C=1",
        lambda tables: ml.fit(ml.read(tables.votes, items=tables.items), "em-prior", C=1, tol=1e-4),
        lambda tables: peers.refitting_loop(tables.votes, tables.items, tol=1e-4),
        lambda _, result: result.iterations * feature_products(),
        # The peer's solver stops at scikit-learn's default tolerance, which is looser than ours.
        partial(posteriors_within, 0.01),
        required=15,
        aim=60,
    ),
    "agreement": Job(
        "All coefficients, with intervals",
        lambda tables: ml.agreement(ml.read(tables.votes)),
        lambda tables: peers.evalica_alpha(tables.votes),
        lambda tables, _: vote_products(tables),
        same_alpha,
        required=2.5,
        aim=4,
    ),
    "auto": Job(
        "auto",
        lambda tables: ml.fit(ml.read(tables.votes, items=tables.items)),
        crowdlab,
        lambda tables, result: result.iterations * (vote_products(tables) + feature_products()),
        as_accurate,
        required=1,
        aim=5,
    ),
}


def race(job: Job, tables: Tables) -> bool:
    """Prints the job's row, and returns whether it did what is required."""
    ours, answer = timed(lambda: job.ours(tables), REPEATS)
    peer, theirs = timed(lambda: job.peer(tables))
    if peer < 5:  # A quick peer's first run is mostly its imports.
        peer, theirs = timed(lambda: job.peer(tables), REPEATS)
    floor, (distance, agrees), gain = job.floor(tables, answer), job.check(tables, answer, theirs), peer / ours
    verdict = "meets the aim" if gain >= job.aim else "as required" if gain >= job.required else "TOO SLOW"
    times = f"{ours:.3f} s", f"{peer:.2f} s", f"{gain:.1f}×: {verdict}", f"{job.required:g}×, {job.aim:g}×"
    print_row(job.title, *times, f"{floor:.3f} s", f"{ours / floor:.1f}×", distance + ": THEY DIFFER" * (not agrees))
    return agrees and gain >= job.required


def print_profile(job: Job, tables: Tables) -> None:
    """On one thread, since the profiler sees no other."""
    with patch.object(threads, "N_THREADS", 1), threads.single_threaded_blas():
        job.ours(tables)
        with cProfile.Profile() as profile:
            timed(lambda: job.ours(tables), REPEATS)
    lines = sorted(profile.getstats(), key=lambda line: -line.inlinetime)
    total = sum(line.inlinetime for line in lines)
    print_heading(job.title, "Own share of the time")
    for line in lines[:PROFILED_LINES]:
        code = line.code
        name = code if isinstance(code, str) else f"{Path(code.co_filename).name} {code.co_qualname}"
        print_row(name, f"{line.inlinetime / total:.0%}")


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(JOBS)))
@click.option("--shuffled", is_flag=True, help="Put the votes in a random order, not item by item.")
@click.option("--profile", is_flag=True, help="Print where our time goes, and run no peer.")
def main(names: tuple[str, ...], shuffled: bool, profile: bool) -> None:
    tables, jobs = simulated(), [JOBS[name] for name in names or JOBS]
    if shuffled:
        tables = replace(tables, votes=tables.votes.sample(frac=1, random_state=0, ignore_index=True))
    if profile:
        for job in jobs:
            print_profile(job, job.given(tables))
        return
    print_heading("Job", "mlabel", "Peer", "Faster by", "Required, aim", "Floor", "Over the floor", "Answers")
    if failed := [job.title for job in jobs if not race(job, job.given(tables))]:
        raise SystemExit(f"Not as required: {'; '.join(failed)}.")


if __name__ == "__main__":
    main()
