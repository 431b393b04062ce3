"""Votes that people cast inside mlabel: what they have sent, and which item each is shown next."""
