"""Features, rows and their counts."""
