"""Colonoscopy frames, from raw files to bags."""
