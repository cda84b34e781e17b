"""The vector kernels, compiled for AVX2. Import them from ``fstcore``, which chooses a build."""
