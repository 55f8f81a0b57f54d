"""The result over several tests, or over the subsets of one."""
