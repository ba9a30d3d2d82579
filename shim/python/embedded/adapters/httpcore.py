"""httpcore 0.16 to 1.0, and so httpx."""

from ..httpcore_pools import Httpcore

Httpcore("httpcore", "httpx", counts_idle=False)
