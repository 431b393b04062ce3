"""The default method: a crowd model that falls back on the votes, cross-fitted features, and calibration."""
