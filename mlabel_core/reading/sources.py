"""Paths and file objects as uploads."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.options import FileRole, Upload

BESIDE_VOTES: tuple[FileRole, ...] = ("items", "gold", "hierarchy", "assessors", "pictures")


def by_role(votes: Iterable[Any], **beside: Any) -> list[tuple[FileRole, Any]]:
    """Returns every source that was given, with its role. Any argument may be a list of sources."""
    given: dict[FileRole, Any] = {"votes": votes, **{role: [beside.get(role)] for role in BESIDE_VOTES}}
    return [
        # Tables of polars, Arrow and Hugging Face.
        (role, source.to_pandas() if callable(getattr(type(source), "to_pandas", None)) else source)
        for role, groups in given.items()
        for group in groups
        for source in (group if isinstance(group, list | tuple) else [group])
        if source is not None
    ]


def upload_from(source: Any, role: FileRole = "votes") -> Upload:
    """Reads a path or a file object."""
    is_path = isinstance(source, str | os.PathLike)
    if not (is_path or hasattr(source, "read")):
        raise InputError(f"Cannot read a {type(source).__name__}. Give a path, a file object or a pandas DataFrame.")
    where = str(source if is_path else getattr(source, "name", role))
    try:
        if is_path:
            path = Path(source).expanduser()
            limits.check_file(path.stat().st_size, where)
            with path.open("rb") as stream:
                content = stream.read(-1 if path.is_file() else limits.FILE_BYTES + 1)
        else:
            content = source.read()
    except IsADirectoryError as error:
        raise InputError(f"{where} is a folder. Name the files in it, or a zip of it.") from error
    except OSError as error:
        raise InputError(f"Cannot read {where}: {error.strerror or error}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{where} was opened in the wrong encoding. Open it with mode "rb".') from error
    return Upload(Path(where).name, content.encode() if isinstance(content, str) else bytes(content), role)
