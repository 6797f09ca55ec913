"""Imports skops, without PyTorch."""

import sys

# skops walks all of scikit-learn, whose vendored array_api_compat would import torch: 1.5 s.
_BLOCKED = "sklearn.externals.array_api_compat.torch"
_is_ours = sys.modules.setdefault(_BLOCKED, None) is None  # type: ignore[arg-type]
try:
    from skops.io import dumps, get_untrusted_types, loads
    from skops.io.exceptions import UntrustedTypesFoundException
finally:
    if _is_ours:
        del sys.modules[_BLOCKED]

__all__ = ["UntrustedTypesFoundException", "dumps", "get_untrusted_types", "loads"]
