from mlabel_core.reading.pictures.thumbnails import decode

__all__ = ["decode"]
