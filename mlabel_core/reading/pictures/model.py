from mlabel_core.reading.embeddings import cache_path, embed, open_model  # noqa: F401
