"""The numbers of a run: its record, and the table of scores."""
