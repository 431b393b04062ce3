"""Vote models: what an item's votes say about its class."""
