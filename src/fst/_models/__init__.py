"""Naive Bayes from counts: its formulas, prediction and tuning. It needs no scikit-learn."""
