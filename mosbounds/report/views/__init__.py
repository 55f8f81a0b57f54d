"""For each kind of result: its table, its finding in words, and its figures."""
