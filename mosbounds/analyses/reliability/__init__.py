"""How far the raters of a test agree."""
