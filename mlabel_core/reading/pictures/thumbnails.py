from mlabel_core.data.picture import Thumbnail, decode, thumbnail  # noqa: F401
