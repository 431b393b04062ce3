"""The evidence about a table's columns: their names, their cells, and how they depend on one another."""
