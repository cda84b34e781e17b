"""The bhattacharyya kernels."""
