"""httpcore2, the fork under httpx2."""

from ..httpcore_pools import Httpcore

Httpcore("httpcore2", "httpx2", counts_idle=True)
