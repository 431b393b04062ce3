"""Pictures on the pages."""
