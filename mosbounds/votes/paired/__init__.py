"""Paired comparisons: reading the choices, and scaling them into a test."""
