"""`Model` and its parts, and the results that are saved with it. All this needs only NumPy."""
