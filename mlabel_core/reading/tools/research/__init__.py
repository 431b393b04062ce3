"""Research tools, and the shapes in which data sets are published."""
