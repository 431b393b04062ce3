"""The plots of the Bayes lesson."""
