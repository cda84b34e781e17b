"""The linear kernels."""
