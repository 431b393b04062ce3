"""Small pictures of one colour each, so that a test can tell which one it got."""

import io
import zipfile
from functools import partial

import numpy as np
import pandas as pd
from PIL import Image

from mlabel_core.data.picture import Picture, decode
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.work.project import Project

RED, GREEN, BLUE = (200, 0, 0), (0, 200, 0), (0, 0, 200)


def saved(image, kind="PNG", **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def png(colour, size=(40, 40)):
    return saved(Image.new("RGB", size, colour))


def picture(content, name="x.png"):
    return Picture(name, len(content), partial(bytes, content))


def zip_of(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def colours(data):
    return {item: decode(each, 8).getpixel((0, 0)) for item, each in data.pictures.items()}


class MeanColour:
    """Stands in for the model, and counts the pictures that it is shown."""

    digest, width, seen = b"mean colour", 3, 0

    def __call__(self, images):
        self.seen += len(images)
        return np.array([np.mean(image, axis=(0, 1)) for image in images], np.float32)


# The red of an item's picture is its number. The first three are contested, and the third's picture is damaged.
COUNT = 60
FILES = {f"i{n}.png": png((n, 0, 0)) for n in range(COUNT)} | {"i2.png": b"damaged"}
VOTES = pd.DataFrame(
    [(f"i{n}", who, "ab"[(n + (n < 3 and who == "ann")) % 2]) for n in range(COUNT) for who in ("ann", "bob")],
    columns=["item", "assessor", "label"],
).to_csv(index=False)


def work(with_pictures=True):
    uploads = [Upload("votes.csv", VOTES.encode()), Upload("photos.zip", zip_of(FILES))]
    return Project.read(uploads[: 1 + with_pictures], ReadOptions())
