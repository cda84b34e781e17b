"""Users' files and our own: reading, counting and saving."""
