"""Other tools' files of embeddings: reading STAMP's, TRIDENT's and CLAM's, and writing STAMP's."""
