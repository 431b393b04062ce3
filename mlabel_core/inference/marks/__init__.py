"""Merging several assessors' spans or boxes into one set, through the EM loop."""
