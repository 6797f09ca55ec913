"""Networks on bags of images."""
