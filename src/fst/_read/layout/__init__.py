"""Inferring a sheet's `Layout`: which columns hold the labels, the text, the counts and the ids."""
