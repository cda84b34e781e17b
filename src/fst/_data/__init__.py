"""Features, rows and their counts."""

MARK = "\x1f"
"""What sets the cells of a row's fields apart from each other, and from its text."""
