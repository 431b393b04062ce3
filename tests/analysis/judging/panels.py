"""Simulated people and judges."""

import json

import numpy as np
import pandas as pd

import mlabel_core as ml
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.work.project import Project


def long_table(answers):
    """`answers` is {assessor: {item: label}}."""
    rows = [(item, name, label) for name, own in answers.items() for item, label in own.items()]
    return pd.DataFrame(rows, columns=["item", "assessor", "label"])


def read(answers, **options):
    return ml.read(long_table(answers), layout="long", **options)


def biased_judge(rng, items, share, sensitivity, specificity):
    """What a person would say of each item, and what the judge does, as booleans."""
    human = rng.random(items) < share
    return human, rng.random(items) < np.where(human, sensitivity, 1 - specificity)


def graded(human, said, labelled):
    """One person's pass or fail on the `labelled` items, and a judge's on all."""
    words = np.array(["fail", "pass"])
    return {"llm": dict(enumerate(words[said * 1])), "ana": {item: words[human[item] * 1] for item in labelled}}


def panel(rng, classes, *, items=120, people=4, skill=0.7, judge_skill=0.7, presence=0.7):
    truth = rng.integers(len(classes), size=items)

    def answers(skill, presence):
        said = np.where(rng.random(items) < skill, truth, rng.integers(len(classes), size=items))
        return {item: classes[said[item]] for item in np.flatnonzero(rng.random(items) < presence)}

    return {"llm": answers(judge_skill, 0.95)} | {f"p{who}": answers(skill, presence) for who in range(people)}


def project_of(answers):
    return Project.read([Upload("votes.csv", long_table(answers).to_csv(index=False).encode())], ReadOptions())


def label_studio_export(answers, model):
    """As bytes, with that assessor's answers as the predictions of a model "v2"."""

    def result(label):
        return [{"type": "choices", "from_name": "grade", "value": {"choices": [label]}}]

    tasks = [
        {
            "id": int(item) + 1,
            "data": {"text": f"reply {item}"},
            "annotations": [
                {"completed_by": name, "result": result(own[item])}
                for name, own in answers.items()
                if name != model and item in own
            ],
            "predictions": [{"model_version": "v2", "result": result(said)}],
        }
        for item, said in answers[model].items()
    ]
    return json.dumps(tasks).encode()
