"""The one definition of a study's config."""
