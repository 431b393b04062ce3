"""What an upload holds beside its tables: pictures, and arrays of features."""
