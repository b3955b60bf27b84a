"""Loads users' functions, makes their inputs and calls them. The harness does the judging."""
