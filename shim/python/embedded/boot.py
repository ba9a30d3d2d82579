"""Runs the shim's Python files as modules that are not in sys.modules."""

import builtins
import sys

Module = type(sys)
modules: "dict[str, object]" = {}


def load(path: str) -> object:
    """If two threads load one file at once, both then use the first that finished."""
    if (module := modules.get(path)) is None:
        module = Module("leasewatch." + path.replace("/", "."))
        vars(module)["__builtins__"] = own_builtins
        source = vars(modules["native"])["source_of"](path)
        exec(compile(source, f"<leasewatch {path}>", "exec", dont_inherit=True, optimize=2), vars(module))
        return modules.setdefault(path, module)
    return module


class ForAnnotations:
    """In place of the modules that only annotations need, so that the program's sys.modules does not gain them."""

    annotations = Any = Callable = TracebackType = TYPE_CHECKING = None


def import_module(name: str, _globals: object, _locals: object, members: "tuple[str, ...]", level: int) -> object:
    if name in ("__future__", "collections.abc", "types", "typing"):
        return ForAnnotations
    return load(name) if level else builtins.__import__(name, None, None, members or ())


# A copy, so that a test's mock of a built-in is not called from here.
own_builtins = vars(builtins) | {"__import__": import_module}


def apply(library: str, native_members: "dict[str, object]") -> None:
    native = Module("leasewatch.native")
    vars(native).update(native_members)
    modules.setdefault("native", native)
    load("runtime")
    # The library may have been taken out of sys.modules, and imported afresh.
    modules.pop(f"adapters/{library}", None)
    load(f"adapters/{library}")
