"""The work file is written and read in `record.py`."""

from mlabel_core.work.record import pack as pack
from mlabel_core.work.record import unpack as unpack
