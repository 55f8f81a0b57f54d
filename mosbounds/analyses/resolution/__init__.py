"""What a difference in a metric means to viewers."""
