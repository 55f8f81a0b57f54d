"""Vote noise: scales, vote models, bounds and planning. Arrays in, arrays out."""
