"""H&E slides and ready-cut tiles, from raw files to bags."""
