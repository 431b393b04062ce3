from mlabel_core.reading.embeddings import FILE_NAME, Embeddings  # noqa: F401
from mlabel_core.reading.pictures.model import cache_path, embed  # noqa: F401


def Cache(path):
    return path
