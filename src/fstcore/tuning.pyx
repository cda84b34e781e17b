"""The tuning kernels."""
