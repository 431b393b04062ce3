"""The types that every other layer shares: the Dataset, its scales and pictures, and errors."""
