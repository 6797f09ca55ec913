"""Checks of what could make a result untrue. Each ends in a sentence that a clinician can read."""
