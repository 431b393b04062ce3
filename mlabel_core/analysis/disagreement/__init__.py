"""How much assessors disagree, on which classes, by whom and on which items."""
