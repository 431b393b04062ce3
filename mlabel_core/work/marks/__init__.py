"""A reviewer's decisions on merged spans and boxes, and the files that the result is saved in."""
