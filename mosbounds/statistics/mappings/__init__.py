"""Monotone mappings from score to MOS, fitted to many resamples at once."""
