"""Checks of per-frame logs for frames that were paired wrongly with their reference."""
