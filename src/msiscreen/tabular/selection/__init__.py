"""Feature selectors, one a module. Each is a scikit-learn transformer."""
