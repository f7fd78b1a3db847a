"""How loops are compiled: once for each installation, and free to run on any thread."""

from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy")
