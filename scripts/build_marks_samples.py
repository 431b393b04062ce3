"""Rebuilds the simulated samples of spans and of boxes: python scripts/build_marks_samples.py"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlabel_core.support.paths import SAMPLE_DATA

# Each simulated assessor's chance of a miss, of a false mark, of a wrong class and of a loose extent.
ASSESSORS = {
    "sim-careful": (0.04, 0.03, 0.03, 0.04),
    "sim-steady": (0.12, 0.08, 0.08, 0.1),
    "sim-hasty": (0.5, 0.05, 0.1, 0.1),
    "sim-eager": (0.05, 0.6, 0.12, 0.12),
    "sim-loose": (0.12, 0.1, 0.08, 0.6),
}
NAMES = {
    "person": ["Mira Okoye", "Jon Hale", "Priya Nand", "Tomas Berg", "Lena Voss", "Omar Diallo"],
    "place": ["Port Ellery", "Marlow", "Lake Sorrel", "North Avery", "Kestrel Bay"],
    "company": ["Bluefern Foods", "Marlow Rail", "Oakline", "Kestrel Bank", "Harbour Press"],
}
SENTENCES = (
    "On Monday {person} opened the new {company} office in {place} town.",
    "Shares in {company} rose after director {person} spoke on Friday.",
    "The Mayor met young {person} outside {place} station.",
    "Last March the firm {company} moved from old {place} to save money.",
    "Reporter {person} says that the Council will sue {company} soon.",
)
Row = dict[str, object]


def spans(rng: np.random.Generator) -> Iterator[tuple[str, Row]]:
    """Yields each row of the sample of spans, with the name of its file."""
    for number in range(1, 61):
        item, text, truth = f"s{number}", "", []
        for at, part in enumerate(re.split("[{}]", rng.choice(SENTENCES))):
            words = rng.choice(NAMES[part]) if at % 2 else part
            truth += [(len(text), len(text) + len(words), part)] * (at % 2)
            text += words
        yield "items", {"item": item, "text": text}
        yield from (("gold", {"item": item, "start": a, "end": b, "label": label}) for a, b, label in truth)
        for who in rng.permutation(list(ASSESSORS))[:4]:
            miss, false, confuse, loose = ASSESSORS[who]
            made = [
                (text.rfind(" ", 0, a - 1) + 1 if rng.random() < loose else a, b, _class(rng, label, [*NAMES], confuse))
                for a, b, label in truth
                if rng.random() > miss
            ]
            lures = re.finditer("Monday|Friday|March|Mayor|Council", text)
            made += [(*lure.span(), rng.choice([*NAMES])) for lure in lures if rng.random() < false]
            for mark in [*map(list, made)] or [[]]:
                yield (
                    "votes",
                    {"item": item, "assessor": who, **dict(zip(("start", "end", "label"), mark, strict=False))},
                )


def boxes(rng: np.random.Generator) -> Iterator[tuple[str, Row]]:
    """Yields each row of the sample of boxes, with the name of its file."""
    shapes = {"car": (130, 70), "bicycle": (70, 60), "person": (40, 100)}
    for number in range(1, 31):
        item, things = f"street-{number}", []
        for cell in rng.permutation(12)[: rng.integers(3, 7)]:
            label = rng.choice([*shapes])
            corner = np.array([cell % 4, cell // 4]) * 150 + rng.uniform(10, 50, 2)
            things.append((np.r_[corner, np.array(shapes[label]) * rng.uniform(0.8, 1.1)], label))
        yield "items", {"item": item, "image_width": 640, "image_height": 480}
        yield from (("gold", {"item": item, **_box(box, label)}) for box, label in things[1:])
        for who in rng.permutation(list(ASSESSORS))[:4]:
            miss, false, confuse, loose = ASSESSORS[who]
            # The first thing is a lure, which is not in the gold.
            seen = [thing for at, thing in enumerate(things) if rng.random() < (1 - miss if at else false)]
            for box, label in seen:
                drawn = box + rng.normal(0, 0.03 + loose / 6, 4) * np.tile(box[2:], 2)
                yield "votes", {"item": item, "assessor": who, **_box(drawn, _class(rng, label, [*shapes], confuse))}
            if not seen:
                yield "votes", {"item": item, "assessor": who}


def _class(rng: np.random.Generator, label: str, classes: list[str], chance: float) -> str:
    return str(rng.choice([each for each in classes if each != label])) if rng.random() < chance else label


def _box(box: np.ndarray, label: str) -> Row:
    return dict(zip(("x", "y", "width", "height"), box.round().clip(0), strict=True)) | {"label": label}


if __name__ == "__main__":
    for simulate in (spans, boxes):
        rows, folder = list(simulate(np.random.default_rng(0))), SAMPLE_DATA / simulate.__name__
        folder.mkdir(exist_ok=True)
        for name in ("votes", "items", "gold"):
            table = pd.DataFrame([row for file, row in rows if file == name])
            table.to_csv(folder / f"{name}.csv", index=False, float_format="%g", lineterminator="\n")
