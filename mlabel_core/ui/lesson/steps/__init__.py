"""A module for each step, with a function `show`, and what neighbouring steps share."""
