"""Clip-level scores judged against MOS."""
