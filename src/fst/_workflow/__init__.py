"""Cross-validation of selection."""
