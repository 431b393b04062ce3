"""A ranking of options from comparisons, and why the assessors disagree on them."""
