"""Temporary, until every caller imports from `queue`."""

from mlabel_core.work.review.queue import by_doubt as by_doubt
from mlabel_core.work.review.queue import decided as decided
from mlabel_core.work.review.queue import waiting as waiting
