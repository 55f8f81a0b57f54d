"""What every analysis of scores starts from: a user's tables or logs, lined up with a test."""
