"""The service's default name: the application's module, and not the interpreter or the server that runs it."""

from __future__ import annotations

import os
import sys

SERVERS = {"gunicorn", "uvicorn", "hypercorn", "daphne", "granian", "waitress", "waitress_serve", "uwsgi"}
# Programs that run an application, with the options and the variable that name it.
LAUNCHERS = {name: ((), "") for name in (*SERVERS, "pytest", "unittest", "pip", "fastapi")} | {
    "flask": (("--app", "-A"), "FLASK_APP"),
    "celery": (("--app", "-A"), "CELERY_APP"),
    "manage": (("--settings",), "DJANGO_SETTINGS_MODULE"),
    "django": (("--settings",), "DJANGO_SETTINGS_MODULE"),
    "django_admin": (("--settings",), "DJANGO_SETTINGS_MODULE"),
}
# They say what a module is to its package, and not which application it is.
ROLES = {"wsgi", "asgi", "main", "app", "application", "celery", "__main__", "__init__"}


def module_in(target: str) -> str:
    """ "shop" for "shop.main:app", "shop/wsgi.py" or "shop.settings.live"."""
    path = target.partition(":")[0].removesuffix(".py")
    parts = path.split("/")[-2:] if "/" in path else path.partition(".settings")[0].split(".")
    if len(parts) > 1 and parts[-1] in ROLES and parts[-2].isidentifier() and parts[-2] != "bin":
        return ".".join(parts[:-1])
    return parts[-1] if "/" in path else ".".join(parts)


def is_target(word: str) -> bool:
    """Whether it reads as "shop.main:app" or "shop.wsgi" do, and not as "localhost:8000" or "unix:shop.sock"."""
    module, colon, name = word.partition(":")
    if not all(part.isidentifier() for part in module.split(".")) or module in ("unix", "python", "egg"):
        return False
    return name.partition("(")[0].isidentifier() if colon else module.rpartition(".")[2] in ROLES


def target_of(launcher: str, words: list[str]) -> str:
    if launcher in SERVERS:
        return next(filter(is_target, reversed(words)), "")
    if launcher == "fastapi":
        return next((word for word in words if word.endswith(".py")), "")
    options, variable = LAUNCHERS[launcher]
    for word, following in zip(words, [*words[1:], ""]):
        option, equals, value = word.partition("=")
        if option in options:
            return value if equals else following
    return os.environ.get(variable, "")


def command() -> list[str]:
    """The script or module, and its arguments. While `-m` still imports a package, sys.argv does not name it."""
    if sys.argv[:1] != ["-m"]:
        return sys.argv
    whole: list[str] = getattr(sys, "orig_argv", [])
    return whole[whole.index("-m") + 1 :] if "-m" in whole else []


def service_name() -> str:
    """Empty if the command line tells nothing."""
    words = command()
    program = module_in(words[0]) if words and not words[0].startswith("-") else ""
    launcher = program.replace("-", "_")
    return module_in(target_of(launcher, words[1:])) or program if launcher in LAUNCHERS else program
