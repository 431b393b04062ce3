from mlabel_core.reading.pictures.embedding import Cache, cache_path

__all__ = ["Cache", "cache_path"]
