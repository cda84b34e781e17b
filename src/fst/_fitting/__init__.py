"""Training data, its folds, and the solvers that fit each part of a model."""
