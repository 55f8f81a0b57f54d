"""Where a predictor's error lies, and what pooling could gain."""
