"""Multiple instance learning: from all of a patient's embeddings, or image scores, to one risk."""
