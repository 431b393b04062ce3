"""Former homes of the names in `regressor.py`."""
