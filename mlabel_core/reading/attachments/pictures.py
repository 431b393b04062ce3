from mlabel_core.reading.embeddings import with_embeddings as with_embeddings
