"""Stage two: the columns of any sheet get their roles."""
