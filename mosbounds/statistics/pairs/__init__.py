"""What the statistics of pairs of items share. No step holds all the pairs of a large test."""
