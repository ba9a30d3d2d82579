"""What every adapter is made of."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .native import ABORTED, IO_ERROR, Lease, Pool, Route, add_unseen, followers, install_hook, new_pool, use_through

if TYPE_CHECKING:
    Callback = Callable[..., object]
IS_COROUTINE = 0x80
# An adapter gives these for a timeout that it cannot know, and for a pool that never waits.
UNKNOWN = -1
AT_ONCE = 0


class Adapter:
    """A library's name, its description (see shim/table/description.h), and the hooks that follow its pools."""

    def __init__(self, name: str, description: str) -> None:
        self.name = name
        self.description = description + "knows=names_tasks\n"
        if "pool_limit" not in description:  # one setting is both
            limits = [line for line in description.splitlines() if line.startswith("route_limit")]
            self.description += "\n".join(line.replace("route_limit", "pool_limit", 1) for line in limits)
        self.hooks: list[tuple[Any, ...]] = []
        self.missing: list[str] = []

    def hook(
        self,
        target: str,
        before: Callback,
        after: Callback | None = None,
        failed: Callback | None = None,
        optional: bool = False,
    ) -> None:
        """Around "module:Class.method", or the first that exists of several with "|" between them.

        token = before(*arguments), and then after(token, result) or failed(token, error), unless the token is None.
        The error is None for a coroutine that is closed.
        """
        for choice in target.split("|"):
            module, _, path = choice.partition(":")
            kind, _, name = path.partition(".")
            owner = getattr(sys.modules.get(module), "__dict__", {}).get(kind)
            function = getattr(owner, "__dict__", {}).get(name)
            if callable(function):
                self.hooks.append((owner, name, function, before, after, failed, is_awaited(function)))
                return
        if not optional:
            self.missing.append(path)

    def uses(self, target: str, *path: str, optional: bool = False) -> None:
        """The method uses the connection that these attributes of its object lead to."""
        self.hook(target, use_through(*path), Lease.end_use, use_failed, optional)

    def install(self, library: str) -> None:
        """All the hooks or none, since a lease whose return goes unseen would pass for lost."""
        hooks, missing, self.hooks, self.missing = self.hooks, self.missing, [], []
        if not missing:
            for hook in hooks:
                install_hook(*hook)
        # It may be a file of the application's that has the same name, or an alias of another package.
        elif hasattr(module := sys.modules.get(library), "__path__") and field(module, "__name__") == library:
            add_unseen(self.name, f"this release has no {missing[0]}, so leasewatch does not know its pools")

    def single_route(self, address: str, limit: int, by_default: bool, by_library: bool = False) -> Route:
        """A new pool that has one peer. One that a library makes for itself is named after that line alone."""
        route = new_pool(self, by_library).route(address)
        route.limit(limit, by_default)
        return route


class Routes(dict[object, Route]):
    """A pool that has a route for each peer."""

    MOST = 1024

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.dropped = pool.dropped

    def add(self, key: object, address: str) -> Route:
        if len(self) == self.MOST:
            self.clear()
        route = self[key] = self.pool.route(address)
        return route


def list_when_used(library: str, *constructors: str) -> None:
    """Lists a library as unseen once the program makes one of its pools."""

    def note(*_: object, **__: object) -> None:
        add_unseen(library, "leasewatch does not follow this library's own pools")

    adapter = Adapter(library, "")
    for constructor in constructors:
        adapter.hook(constructor, note, optional=True)
    adapter.install(library)


def when_imported(module: str, action: Callable[[], object]) -> None:
    followers[module] = action
    if module in sys.modules:
        action()


def is_awaited(function: Any) -> bool:
    while function is not None:
        if hasattr(function, "__code__") and function.__code__.co_flags & IS_COROUTINE:
            return True
        function = getattr(function, "__wrapped__", None)
    return False


def itself(target: object, /, *_: object, **__: object) -> object:
    """A `before` whose token is the method's own object."""
    return target


def is_timeout(error: BaseException | None) -> bool:
    return "timeout" in type(error).__name__.lower()


def give_up(lease: Lease, error: BaseException | None) -> None:
    lease.give_up(is_timeout(error))


def request_failed(lease: Lease, error: BaseException | None) -> None:
    if isinstance(error, Exception):
        lease.failed(is_timeout(error))
    else:
        lease.blame(ABORTED)


def use_failed(lease: Lease, error: BaseException | None) -> None:
    lease.end_use()
    lease.blame(IO_ERROR if isinstance(error, Exception) else ABORTED)


def connect_failed(route: Route, error: BaseException | None) -> None:
    """Records the error's class and code. Its message may hold a user's name or a password."""
    if not isinstance(error, Exception):
        route.connect_failed("")
        return
    text = type(error).__name__
    if state := getattr(error, "sqlstate", None) or getattr(error, "pgcode", None):
        text += f", SQLState {state}"
    elif type(number := getattr(error, "errno", None)) is int:
        text += f", errno {number}"
    route.connect_failed(text)


def origin(scheme: str, host: object, port: object) -> str:
    host = f"[{host}]" if ":" in str(host) and not str(host).startswith("[") else host
    return f"{scheme}://{host}:{port}" if port else f"{scheme}://{host}"


# Where drivers, their wrappers and event loops keep what is one step closer to the socket.
INNER = ("__wrapped__", "_connection", "_sock", "_usock", "_socket", "sock", "_transport", "_writer", "transport")


def descriptor_of(connection: Any) -> int:
    """The socket of any driver's connection, or 0."""
    for _ in range(6):
        if hasattr(type(connection), "fileno"):
            fd: int = connection.fileno()
            return fd
        if hasattr(type(connection), "get_extra_info"):
            connection = connection.get_extra_info("socket")
        else:
            connection = next((inner for name in INNER if (inner := field(connection, name)) is not None), None)
    return 0


def field(target: object, name: str) -> Any:
    """An attribute or None, without a call to a proxy's __getattr__."""
    try:
        return object.__getattribute__(target, name)
    except (AttributeError, TypeError):
        return None
