"""Designs, draws, intervals and the one judge."""
