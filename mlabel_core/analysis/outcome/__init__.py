"""What a fit came to: for one item, for all items, and beside the other methods."""
