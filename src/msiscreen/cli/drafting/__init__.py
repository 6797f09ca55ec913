"""Drafts a config from a patient table. Each guess is written out for the user to confirm."""
