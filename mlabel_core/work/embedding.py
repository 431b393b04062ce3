"""Features from the work's pictures. They become one of its files, so saved work opens without the model."""

import os
from dataclasses import replace

from mlabel_core.data.errors import InputError
from mlabel_core.reading.embeddings import FILE_NAME, Embeddings, cache_path, embed, open_model, with_embeddings
from mlabel_core.reading.options import Upload
from mlabel_core.support.progress import Progress, silently
from mlabel_core.work.project import Project
from mlabel_core.work.rereading import with_reading_of
from mlabel_core.work.store import saving_is_off


def pictures_to_embed(project: Project) -> int:
    """Returns how many pictures have no features yet. A picture that is drawn from columns of pixels needs none."""
    keys = {picture.key for picture in project.as_read.pictures.values() if len(picture.cells) < 2}
    saved = (Embeddings.from_bytes(upload.content).keys for upload in project.uploads if upload.role == "embeddings")
    return len(keys.difference(*saved))


def embedded(
    project: Project, folder: str | os.PathLike[str] | None = None, *, on_progress: Progress | None = None
) -> Project:
    """Returns the project with features from every picture, by the model in `folder` or else the usual model."""
    data, report = project.as_read, on_progress or silently
    if not data.pictures:
        raise InputError(f"{data.name} has no pictures to compute features from. Add them (--pictures ZIP|FOLDER).")
    has_them = any(upload.role == "embeddings" for upload in project.uploads) and not pictures_to_embed(project)
    if has_them and folder is None:
        return project
    cache = None if saving_is_off() else cache_path()
    embeddings = embed(data.pictures.values(), open_model(folder, report), cache, report)
    others = (upload for upload in project.uploads if upload.role != "embeddings")
    uploads = (*others, Upload(FILE_NAME, embeddings.to_bytes(), "embeddings"))
    reading = with_embeddings(project.reading, embeddings)
    return with_reading_of(project, replace(project, uploads=uploads, reading=reading))
