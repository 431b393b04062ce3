"""A subfolder for each thing that a user asks of the votes."""
