"""Checks, limits, threads and other helpers that know nothing of the objects above them."""
