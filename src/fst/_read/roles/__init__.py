"""The roles of a sheet's columns: which hold the labels, the text, the counts and the row names."""
