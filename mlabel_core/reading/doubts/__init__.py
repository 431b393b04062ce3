"""Checks of a finished reading, whatever its layout."""
