"""Files and DataFrames in, a Dataset for each question out. `reader.py` has the steps."""
