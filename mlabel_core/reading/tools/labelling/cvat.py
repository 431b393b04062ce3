"""CVAT's tags, from "CVAT for images". A tag has no author, so each export is one assessor's."""

from mlabel_core.reading.nested import as_list, as_object, objects, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool


def _matches(export: Export) -> bool:
    return export.columns == ["image", "tags", "shapes"]


def _read(export: Export, options: ReadOptions) -> Export:
    ballots, who = Ballots(export, options), export.origin.owner.removesuffix("/annotations")
    for image in records(export.frame):
        ballots.item(image["image"], {})
        tags = objects(image["tags"])
        if own := [tag for tag in tags if tag.get("source") != "auto"]:
            ballots.vote(who, list(dict.fromkeys(tag.get("label") for tag in own)), "tag")
        for tag in own:
            for name, value in as_object(tag.get("attributes")).items():
                if value:
                    ballots.vote(who, value, f"{tag.get('label')}: {name}")
        if predicted := [tag.get("label") for tag in tags if tag.get("source") == "auto"]:
            ballots.suggestion("auto", predicted, "tag", "tag", "by a model")
        for shape in as_list(image["shapes"]):
            ballots.other_kind(str(shape), "shape")
    return ballots.finish()


TOOL = Tool("CVAT", "long", _matches, _read)
