"""Where work runs, how it is stopped, and how finished work is kept."""

from lotus_od.compute.cache import ResultCache, content_key
from lotus_od.compute.sandbox import Sandbox, SandboxDied, SandboxTimeout, this_thread
from lotus_od.compute.sources import source_hash
from lotus_od.compute.workers import Workers, run_tasks

__all__ = [
    "ResultCache",
    "Sandbox",
    "SandboxDied",
    "SandboxTimeout",
    "Workers",
    "content_key",
    "run_tasks",
    "source_hash",
    "this_thread",
]
