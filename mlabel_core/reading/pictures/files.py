from mlabel_core.reading.pictures import pictures_from_pixels, pictures_in_cells  # noqa: F401
