"""The scanner kernels."""
