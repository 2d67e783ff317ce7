"""Gives memory that is no longer in use back to the system."""

import ctypes
import sys

from hermes_watch.core.scheduler import Job

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None

# glibc returns only the top of its heap by itself, and a scan leaves holes below that.
TRIM_MEMORY = Job("trim_memory", lambda _: _malloc_trim and _malloc_trim(0), every_s=15)
