"""A format is a module with ``batches(source, options)``, and a row in `registry`."""
