"""Learners on rows of named values."""
