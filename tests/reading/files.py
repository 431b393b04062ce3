"""Small files written in place, and what was read from them."""

import io
import json
import zipfile

import openpyxl

from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions, Upload
from mlabel_core.reading.reader import read_files
from mlabel_core.reading.sources import BESIDE_VOTES, by_role


def file(content, name="votes.csv", role="votes"):
    """Text has " / " between its rows, and a list or a dict becomes JSON."""
    if isinstance(content, str):
        content = (content.replace(" / ", "\n") + "\n").encode()
    elif not isinstance(content, bytes):
        content = json.dumps(content).encode()
    return Upload(name, content, role)


def lines(records, name="votes.jsonl"):
    return Upload(name, "\n".join(map(json.dumps, records)).encode())


def zipped(*uploads):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for upload in uploads:
            archive.writestr(upload.name, upload.content)
    return Upload("export.zip", stream.getvalue())


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in [row.split(",") for row in rows.split(" / ")] if isinstance(rows, str) else rows:
            sheet.append(row)
    if edit:
        edit(book)
    stream = io.BytesIO()
    book.save(stream)
    return Upload("book.xlsx", stream.getvalue())


def read_uploads(uploads, options=DEFAULT_OPTIONS, **more):
    return read_files(uploads, options, **more).one()


def read_sources(*votes, **options):
    """As `ml.read`, but it returns the first reading despite a doubt."""
    sources = by_role(votes, **{role: options.pop(role, None) for role in BESIDE_VOTES})
    return read_uploads(sources, ReadOptions.from_json(options))


def read(*files, **options):
    return read_uploads([each if isinstance(each, Upload) else file(each) for each in files], ReadOptions(**options))


def reading_of(*files, **options):
    return read_files([each if isinstance(each, Upload) else file(each) for each in files], ReadOptions(**options))


def votes(data):
    """Each as "item assessor class", sorted."""
    cast = data.votes
    who = ["-"] * len(cast) if data.assessors is None else data.assessors[cast.assessor]
    rows = zip(data.items[cast.item], who, cast.choice, cast.weight, strict=True)
    return sorted(f"{i} {a} {data.choice_name(c)}" for i, a, c, weight in rows for _ in range(int(weight)))


def gold(data):
    return {item: data.classes[known] for item, known in zip(data.items, data.gold, strict=True) if known >= 0}


def notes(data):
    return " ".join(note.message for note in data.notes)
