"""Train and validate models that predict a yes/no biomarker from hospital data."""

__version__ = "0.1.0"
