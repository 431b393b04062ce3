"""A fit as a sequence of steps to watch, and the figures that the landing page states about it."""
