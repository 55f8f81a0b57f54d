"""Which of a test's systems differ."""
