"""The lesson on Bayes, the experiments of the paper and the shipped samples."""
