"""Votes and stacks over models' predictions."""
