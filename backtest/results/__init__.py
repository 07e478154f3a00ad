"""What users get back from a run: its numbers joined with its reports and its saved form."""
