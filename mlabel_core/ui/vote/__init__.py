"""Voting: the page on a voter's phone, and the pages on which the owner starts a vote and presents it."""
