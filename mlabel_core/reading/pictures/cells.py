from mlabel_core.reading.pictures.files import pictures_from_pixels, pictures_in_cells

__all__ = ["pictures_from_pixels", "pictures_in_cells"]
