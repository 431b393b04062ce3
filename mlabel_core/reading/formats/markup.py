"""XML. Only CVAT's is read, as a record for each image."""

import re
from typing import Any
from xml.etree import ElementTree

from mlabel_core.data.errors import InputError
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.formats.sheet import Origin, Sheet

CVAT_FILE = "annotations.xml"


def is_markup(text: str) -> bool:
    return bool(re.match(r"\s*<(\?xml|!doctype|html|table|annotations>)", text[:1000], re.IGNORECASE))


def read_markup(origin: Origin, text: str) -> Sheet:
    # CVAT declares no document type, and one could define entities that expand without end.
    if "<annotations>" not in text[:1000] or "<!DOCTYPE" in text:
        raise InputError(f"{origin.name} is a web page or XML, not a table. Save it as CSV, Excel, Parquet or JSON.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{origin.name} is not valid XML ({error}). It may be cut short: export it again.") from error
    records = [
        {
            "image": image.get("name"),
            "tags": [_tag(tag) for tag in image.iterfind("tag")],
            "shapes": [shape.tag for shape in image if shape.tag != "tag"],
        }
        for image in root.iterfind("image")
    ]
    if not records:
        raise InputError(f'{origin.name} lists no images. In CVAT, export it as "CVAT for images".')
    return Sheet(origin, frame_of(records, origin.name))


def _tag(tag: ElementTree.Element) -> dict[str, Any]:
    attributes = {each.get("name", ""): each.text for each in tag.iterfind("attribute")}
    return {"label": tag.get("label"), "source": tag.get("source"), "attributes": attributes}
