"""The subsets kernels."""
