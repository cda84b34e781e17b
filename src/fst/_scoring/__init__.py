"""The multinomial model and the individual scores."""
