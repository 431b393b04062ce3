from mlabel_core.reading.sources import pictures_in as pictures_in
from mlabel_core.reading.sources import upload_from


def pictures_upload(source):
    return upload_from(source, "pictures")
