"""Feature selection and Naive Bayes for count data."""

from fst._counts import ClassCounts

__all__ = ["ClassCounts"]
