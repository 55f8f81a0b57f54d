"""The command line: argument handling only. Heavy imports wait until a command runs."""
