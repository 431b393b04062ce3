"""What a browser may do with a piece of work is in `work.py`."""

from mlabel_core.work.work import Access as Access
