"""One reader for each way of laying out votes in a table."""
