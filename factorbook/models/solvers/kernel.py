"""How the solvers' loops are compiled.

Numba refreshes a cached function only when that function's own file changes. So
compiled functions that call each other must share a file.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Compile at the first call, and keep the code if some folder can be written to."""
    try:
        return njit(function, cache=True, nogil=True, **options)
    except RuntimeError:  # Numba found nowhere to keep it
        return njit(function, nogil=True, **options)


# Lets the compiler reorder a sum, and so add eight terms at a time.
kernel = partial(compiled, fastmath={"reassoc", "contract"}, error_model="numpy")
