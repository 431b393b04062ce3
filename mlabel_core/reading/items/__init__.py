"""What the files say about the items and the assessors, beside the votes."""
