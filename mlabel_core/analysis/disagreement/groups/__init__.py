"""Groups and camps of assessors, and whether their disagreement is noise or perspective."""
