"""Predictors against the MOS of one test."""
