"""LOTUS timed beside its peers in one run: `python -m benchmarks`."""
