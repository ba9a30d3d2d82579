"""Tells the C++ side about this program. It runs once, before the first adapter."""

from __future__ import annotations

import atexit
import os
import sys
from types import TracebackType

from .adapter import when_imported
from .native import claim_errand, describe_runtime, finish, install_hook, set_interruption_test, set_layout
from .service_name import LAUNCHERS, service_name

# A file's name starts with "<" unless it is the application's. The frameworks are listed for where they are not
# installed but copied beside the application, as on AWS Lambda. Under a `task` frame, a lease belongs to the request
# and not to the function that took it: a dependency or a middleware makes the first query, and the view goes on.
DESCRIPTION = """
plumbing=file:<
plumbing=starlette. fastapi. anyio. flask. werkzeug. django. asgiref. gunicorn. uvicorn. gevent. celery.
plumbing=opentelemetry. ddtrace. sentry_sdk. newrelic. wrapt. tenacity.
task=uvicorn.protocols. hypercorn.asyncio. starlette.middleware. starlette.routing. aiohttp.web_protocol.
task=django.core.handlers. flask.app.Flask.preprocess_request flask_login.
test_runner=_pytest. pluggy. pytest_asyncio. anyio.pytest_plugin. xdist. unittest.case. unittest.async_case.
shorten_hold@anyio.to_thread.=these holders wait for a worker thread, so let in fewer requests at a time than there are
shorten_hold@anyio.to_thread.=threads (40 by default), with an asyncio.Semaphore in an async dependency that comes first
"""


def is_interruption(error: BaseException, traceback: TracebackType | None) -> bool | None:
    """Whether the error was sent to the thread, as for a job's time limit.

    A signal handler is handed the frame that it stopped. Another thread can send only a class, with no arguments.
    """
    while traceback is not None and traceback.tb_next is not None:
        stopped, traceback = traceback.tb_frame, traceback.tb_next
        for value in traceback.tb_frame.f_locals.values():
            if any(part is stopped for part in (value if type(value) is tuple else (value,))):
                return True
    ours = traceback is not None and traceback.tb_frame.f_code.co_filename.startswith("<leasewatch ")
    return True if ours and not error.args and type(error) is not MemoryError else None


def working_directory() -> str:
    try:
        return os.getcwd().rstrip("/") + "/" if os.getcwd() != "/" else ""
    except OSError:
        return ""


def follow_errands() -> None:
    """Starlette, and so FastAPI, has anyio run each synchronous dependency and view in a worker thread."""
    if module := sys.modules.get("anyio.to_thread"):
        install_hook(module, "run_sync", module.run_sync, claim_errand, None, None, True, True)


set_interruption_test(is_interruption)
service = service_name()
package = service.partition(".")[0].replace("-", "_")
describe_runtime(service, DESCRIPTION)
set_layout(
    os.path.dirname(getattr(os, "__file__", "")) + "/" if hasattr(os, "__file__") else "",
    os.path.dirname(sys.executable) + "/" if sys.executable else "",
    working_directory(),
    package if package not in LAUNCHERS else "",
)
atexit.register(finish)
when_imported("starlette.concurrency", follow_errands)
