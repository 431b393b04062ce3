from mlabel_core.reading.embeddings import with_arrays as with_arrays
