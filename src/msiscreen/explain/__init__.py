"""Shows why a fitted model gives its answers."""
