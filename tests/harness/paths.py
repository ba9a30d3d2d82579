import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
LEASEWATCH = BUILD / "bin" / "leasewatch"
SHIM = Path(os.environ.get("LEASEWATCH_TEST_SHIM", BUILD / "lib" / "libleasewatch.so")).resolve()
PROGRAMS = ROOT / "tests" / "programs"
# Downloads, which outlive a checkout.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "leasewatch"
