"""The scores kernels."""
