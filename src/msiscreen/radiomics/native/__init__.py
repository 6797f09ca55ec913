"""The native engine: the IBSI's features under PyRadiomics' conventions, in numba."""
