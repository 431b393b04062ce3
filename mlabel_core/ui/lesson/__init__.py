"""The Bayes lesson: its outline, a module for each worked example, and the parts that they share."""
