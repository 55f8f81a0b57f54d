"""Reading a user's table, written once for logs, votes and scores."""
