"""Run a command, then print its wall-clock seconds and peak resident megabytes."""

import resource
import subprocess
import sys
from time import perf_counter

started = perf_counter()
subprocess.run(sys.argv[1:], check=True)
seconds = perf_counter() - started
bytes_per_unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * bytes_per_unit
print("", seconds, peak // 10**6, sep="\t")
