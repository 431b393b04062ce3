"""The true rate: the estimator, the check that the labelled items are a fair sample, and the choice of labels."""
