"""One file that scores raw data anywhere: packing it, opening it, predicting and calibrating."""
