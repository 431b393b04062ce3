"""Rebuilds the simulated parts of sample_data/. Run it as `python scripts/build_samples.py`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_wine

from mlabel_core.reading.options import FileRole
from mlabel_core.support.arrays import Bools
from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.teaching.experiments.simulation import Assessor, Tables, numbered, simulate_crowd, varied_crowd


def birds() -> Tables:
    """Robins lie between the others, so noisy votes squeeze their region and EM takes several steps to open it."""
    # The seed and the centres were picked, of a few tried, for how long the boundaries keep moving.
    rng = np.random.default_rng(3)
    truth = rng.permutation(np.repeat(np.arange(3), 80))
    points = np.array([[3.0, 2.4], [0.18, -0.3], [-3.0, -2.4]])[truth] + rng.normal(size=(len(truth), 2))
    features = pd.DataFrame(
        {"wing (mm)": (68 + 4 * points[:, 0]).round(1), "song pitch (kHz)": (5 - 0.6 * points[:, 1]).round(2)}
    )
    finch, robin = 0, 1
    crowd = [
        Assessor("sim-expert", 0.9),
        Assessor("sim-steady-1", 0.65),
        Assessor("sim-steady-2", 0.6),
        Assessor("sim-hasty", 0.5),
        Assessor("sim-guesser", 0.34),
        Assessor("sim-biased", 0.6, habit=(robin, finch)),
    ]
    classes = ["finch", "robin", "wren"]
    return simulate_crowd(truth, features, classes, crowd, rng, votes_per_item=4, item_prefix="bird-")


def wine() -> Tables:
    rng = np.random.default_rng(0)
    source = load_wine(as_frame=True)
    classes = ["cultivar 1", "cultivar 2", "cultivar 3"]
    crowd = varied_crowd(6, 0.65, rng)
    return simulate_crowd(
        source.target.to_numpy(), source.data, classes, crowd, rng, votes_per_item=3, item_prefix="wine-"
    )


def digits() -> Tables:
    rng = np.random.default_rng(0)
    source = load_digits(as_frame=True)
    crowd = varied_crowd(12, 0.65, rng, spread=0.25)
    for position, habit in enumerate([(7, 1), (8, 3), (9, 4)]):
        crowd[position] = replace(crowd[position], habit=habit)
    pixels = source.data.astype(int)
    return simulate_crowd(
        source.target.to_numpy(), pixels, list("0123456789"), crowd, rng, votes_per_item=3, item_prefix="digit-"
    )


def tickets() -> Tables:
    """Only the votes are simulated: the texts and their gold are the shipped files themselves."""
    rng = np.random.default_rng(0)
    texts = pd.read_csv(SAMPLE_DATA / "tickets" / "items.csv")[["text"]]
    truth, classes = pd.factorize(pd.read_csv(SAMPLE_DATA / "tickets" / "gold.csv")["label"], sort=True)
    crowd = varied_crowd(5, 0.7, rng)
    return simulate_crowd(truth, texts, list(classes), crowd, rng, votes_per_item=3, item_prefix="ticket-")


def street() -> Tables:
    """Most votes stop at the superclass, as when a picture is too blurred to say more."""
    rng = np.random.default_rng(0)
    classes = ["animal/cat", "animal/dog", "vehicle/bicycle", "vehicle/car"]
    truth = rng.permutation(np.arange(200) % len(classes))
    typical = np.array([[0.5, 6.0], [0.95, 10.0], [1.75, 19.0], [4.2, 36.0]])
    measured = typical[truth] * rng.lognormal(0, [0.16, 0.3], (len(truth), 2))
    features = pd.DataFrame(measured.round(2), columns=["length (m)", "speed (km/h)"])
    crowd = varied_crowd(5, 0.85, rng, spread=0.1)
    tables = simulate_crowd(truth, features, classes, crowd, rng, votes_per_item=3, item_prefix="photo-")
    leaves = tables.votes["label"].astype(str)
    labels = leaves.where(rng.random(len(leaves)) < 0.3, leaves.str.partition("/")[0])
    return replace(tables, votes=tables.votes.assign(label=labels))


_SUBJECTS = {
    "economy": ["Factory jobs", "Small shops", "Wages", "Export orders"],
    "education": ["Primary schools", "Exam results", "Evening classes", "Teacher numbers"],
    "health": ["Hospital services", "Vaccination rates", "Dental clinics", "Ambulance crews"],
    "transport": ["Bus routes", "Cycle lanes", "Rail services", "Ferry crossings"],
}
_TURNS = {
    "negative": ["face deep cuts", "hit a new low", "are in trouble"],
    "neutral": ["are under review", "hold steady", "will be counted again"],
    "positive": ["get a welcome boost", "beat all hopes", "are thriving"],
}
_PLACES = {"local": ["in the old town", "on the east side"], "national": ["across the country", "nationwide"]}
_SOURCES = {"no": [""], "yes": [", officials say", ", says a survey"]}


def headlines() -> dict[FileRole, pd.DataFrame]:
    """A coding sheet whose five questions range from easy to agree on to hard."""
    rng = np.random.default_rng(0)
    ids, coders = numbered("story-", 90), numbered("sim-", 3)
    votes = pd.MultiIndex.from_product([ids, coders], names=["item", "assessor"]).to_frame(index=False)
    phrases = []
    asked = [("topic", _SUBJECTS, 0.95), ("tone", _TURNS, 0.8), ("scope", _PLACES, 0.94), ("sourced", _SOURCES, 0.88)]
    for question, wording, skill in asked:
        classes = list(wording)
        truth = rng.integers(len(classes), size=len(ids))
        phrases.append([rng.choice(wording[classes[each]]) for each in truth])
        crowd = [Assessor(name, skill - lapse) for name, lapse in zip(coders, (-0.03, 0, 0.06), strict=True)]
        votes[question] = simulate_crowd(truth, pd.DataFrame(), classes, crowd, rng).votes["label"]
    felt = rng.normal(3, 1, (len(ids), 1)) + rng.normal([0, 0.2, -0.3], 0.6, (len(ids), len(coders)))
    votes["importance"] = felt.round().clip(1, 5).astype(int).ravel()
    texts = [f"{subject} {turn} {place}{source}" for subject, turn, place, source in zip(*phrases, strict=True)]
    return {"votes": votes, "items": pd.DataFrame({"item": ids, "text": texts})}


def camps() -> dict[FileRole, pd.DataFrame]:
    """The second camp sees each item shifted by an amount of its own, so the camps' class shares nearly match."""
    rng = np.random.default_rng(0)
    ids, names = np.array(numbered("joke-", 150)), np.array(numbered("sim-", 24))
    camp = rng.permutation(np.arange(len(names)) % 2)
    seen_by_camp = rng.normal(size=(len(ids), 1)) + np.outer(rng.normal(0, 1.5, len(ids)), [-0.5, 0.5])
    felt = seen_by_camp[:, camp] + rng.normal(0, 0.2, len(names)) + rng.normal(0, 0.5, (len(ids), len(names)))
    turn = rng.permuted(np.tile(np.arange(len(names)), (len(ids), 1)), axis=1)
    item, assessor = np.nonzero(turn < rng.choice([2, 3, 6, 12, 18, 24], (len(ids), 1)))
    label = np.array(["harmless", "rude", "offensive"])[np.digitize(felt[item, assessor], [-0.3, 0.8])]
    facts = {
        "assessor": names,
        "camp": np.array(["north", "south"])[camp],
        "device": rng.permutation(np.resize(["laptop", "phone"], len(names))),
    }
    return {
        "votes": pd.DataFrame({"item": ids[item], "assessor": names[assessor], "label": label}),
        "assessors": pd.DataFrame(facts),
    }


def judges() -> dict[FileRole, pd.DataFrame]:
    """Three systems multiply numbers. The judges see through wild replies, but let many near misses pass."""
    rng = np.random.default_rng(0)
    ids, people = np.array(numbered("reply-", 1500)), np.array(numbered("sim-person-", 4))
    system = rng.integers(3, size=len(ids))
    wrong = rng.random(len(ids)) < np.array([0.15, 0.3, 0.4])[system]
    near = rng.random(len(ids)) < np.array([0.5, 0.3, 0.95])[system]
    first, second = rng.integers(12, 100, (2, len(ids)))
    slip = np.where(near, rng.choice([-20, -10, 10, 20], len(ids)), rng.integers(200, 900, len(ids)))
    texts = [f"{a} × {b} = {a * b + off}" for a, b, off in zip(first, second, wrong * slip, strict=True)]

    def mistaken(near_miss: float, otherwise: float) -> Bools:
        return rng.random(len(ids)) < np.where(wrong & near, near_miss, otherwise)

    lenient = mistaken(0.8, 0.09)
    errors = {
        "sim-judge-careful": mistaken(0.35, 0.015),
        "sim-judge-lenient": lenient,
        "sim-judge-twin": np.where(rng.random(len(ids)) < 0.85, lenient, mistaken(0.8, 0.09)),
    }
    answered = dict.fromkeys(errors, np.ones(len(ids), bool))
    drawn, absent = rng.permutation(len(ids)) < 300, rng.integers(len(people), size=len(ids))
    for at, name in enumerate(people):
        errors[name], answered[name] = mistaken(0.1, 0.02 + 0.015 * at), drawn & (absent != at)
    votes = pd.concat(
        pd.DataFrame({"item": ids, "assessor": name, "label": np.where(wrong ^ erred, "fail", "pass")})[answered[name]]
        for name, erred in errors.items()
    )
    systems = np.array(["system A", "system B", "system C"])[system]
    return {"votes": votes, "items": pd.DataFrame({"item": ids, "system": systems, "text": texts})}


RECIPES: dict[str, Callable[[], Tables | dict[FileRole, pd.DataFrame]]] = {
    recipe.__name__: recipe for recipe in (birds, wine, digits, tickets, street, headlines, camps, judges)
}


def files(slug: str) -> dict[str, str]:
    """The text of each of a sample's files, by name."""
    built = RECIPES[slug]()
    tables = built.by_role() if isinstance(built, Tables) else built
    return {f"{role}.csv": table.to_csv(index=False, lineterminator="\n") for role, table in tables.items()}


def main() -> None:
    for slug in RECIPES:
        (SAMPLE_DATA / slug).mkdir(exist_ok=True)
        for name, text in files(slug).items():
            (SAMPLE_DATA / slug / name).write_bytes(text.encode())
        print(f"Wrote sample_data/{slug}")


if __name__ == "__main__":
    main()
