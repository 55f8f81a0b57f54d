"""Per-frame logs: one reader for each tool's format."""
