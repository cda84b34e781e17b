"""The likelihood kernels."""
