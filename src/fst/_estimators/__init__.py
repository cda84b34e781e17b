"""The scikit-learn estimators, and `train`. Importing them imports scikit-learn."""
