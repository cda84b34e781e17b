"""From data to a model: the fold loop, the choice of settings, and `evaluate`."""
