"""The coding sheet is made in `labels.py`."""

from mlabel_core.work.review.labels import plain_sheet as plain_sheet
