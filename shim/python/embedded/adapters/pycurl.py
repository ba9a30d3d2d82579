"""PycURL. The libcurl adapter follows its pools, and this gives it the script's stack in place of the binding's."""

from ..adapter import Adapter
from ..native import lend_stack, take_stack_back

ADAPTER = Adapter("pycurl", "")


def lend(*_: object, **__: object) -> bool:
    lend_stack()
    return True


for method in ("Curl.perform", "Curl.perform_rb", "Curl.perform_rs", "CurlMulti.add_handle"):
    ADAPTER.hook(f"pycurl:{method}", lend, take_stack_back, take_stack_back, optional=True)
ADAPTER.install("pycurl")
