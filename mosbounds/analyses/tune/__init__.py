"""Tuning pooling rules, scored only on groups that they were not fitted on."""
