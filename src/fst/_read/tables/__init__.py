"""Formats with rows and named columns, and the choice of the columns' roles."""
