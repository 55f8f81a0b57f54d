"""Judging predictors against MOS: mapping, statistics, resampling, comparison, tuning."""
