"""Subjective tests: reading them, their bounds, and models of their raters."""
