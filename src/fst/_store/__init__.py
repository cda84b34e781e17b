"""Our own file format. docs/saved-files.md describes it, and later releases must read it."""
