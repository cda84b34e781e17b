"""From a criterion to a selection."""
