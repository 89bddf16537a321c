"""The plugin hooks, and the registry of what plugins provide.

A plugin is a module, or any object, with functions marked `hookimpl`. Each returns
``{name: factory}``:

========================== ===================================================
``groupmodels_families``   ``factory()`` gives a `Family`
``groupmodels_groups``     ``factory(dim)`` gives a `Group`
``groupmodels_solvers``    ``factory()`` gives a `Solver`
``groupmodels_models``     ``factory(shape)`` gives a `GroupModel` for
                           observations of that shape, or raises ValueError
========================== ===================================================

Installed plugins are found through the entry-point group ``groupmodels``, on first use.
"""

import warnings
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from threading import RLock
from typing import Any, Literal, get_args

import pluggy

__all__ = ["PluginError", "hookimpl", "installed", "lookup", "names", "register", "unregister"]

type Kind = Literal["families", "groups", "solvers", "models"]

hookimpl = pluggy.HookimplMarker("groupmodels")
_hookspec = pluggy.HookspecMarker("groupmodels")
_lock = RLock()


class PluginError(ValueError):
    """Two plugins claim one name."""


class _Hooks:
    @_hookspec
    def groupmodels_families(self) -> Any:
        """Name families."""

    @_hookspec
    def groupmodels_groups(self) -> Any:
        """Name groups that a dimension alone defines."""

    @_hookspec
    def groupmodels_solvers(self) -> Any:
        """Name solvers."""

    @_hookspec
    def groupmodels_models(self) -> Any:
        """Name pairs of a family and a group."""


def _skip(plugin: str, error: Exception) -> None:
    warnings.warn(
        f"The groupmodels plugin {plugin!r} is broken and was skipped: {error!r}", stacklevel=2
    )


@cache
def _manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("groupmodels")
    manager.add_hookspecs(_Hooks)
    for entry in entry_points(group="groupmodels"):
        try:
            manager.register(entry.load(), entry.value)
        except Exception as error:
            _skip(f"{entry.name} = {entry.value}", error)
    return manager


@cache
def _offers(kind: Kind) -> dict[str, dict[str, Callable[..., Any]]]:
    """For each name, the factory that each plugin offers under it."""
    offers: dict[str, dict[str, Callable[..., Any]]] = {}
    with _lock:
        for hook in getattr(_manager().hook, f"groupmodels_{kind}").get_hookimpls():
            try:
                for name, factory in hook.function().items():
                    offers.setdefault(name, {})[hook.plugin_name] = factory
            except Exception as error:
                _skip(hook.plugin_name, error)
    return dict(sorted(offers.items()))


def names(kind: Kind) -> list[str]:
    """The registered names of one kind, sorted."""
    return list(_offers(kind))


def lookup(kind: Kind, name: str) -> Callable[..., Any]:
    """The factory registered under a name."""
    offers = _offers(kind).get(name)
    if offers is None:
        raise ValueError(f"{name!r} is not one of the known {kind}: {', '.join(names(kind))}.")
    if len(offers) > 1:
        plugins = " and ".join(map(repr, sorted(offers)))
        raise PluginError(f"The plugins {plugins} both provide {name!r} among their {kind}.")
    return next(iter(offers.values()))


def solvers() -> dict[str, Any]:
    """One instance of every solver that can be made, by name."""
    made = {}
    for name in names("solvers"):
        factory = lookup("solvers", name)
        try:
            made[name] = factory()
        except Exception as error:
            _skip(next(iter(_offers("solvers")[name])), error)
    return made


def installed() -> dict[str, dict[str, str]]:
    """For each kind of extension, the registered names and the plugin that provides each.

    Examples
    --------
    >>> installed()["families"]["laplace"]
    'groupmodels_laplace'
    """
    return {
        kind: {name: " and ".join(offers) for name, offers in _offers(kind).items()}
        for kind in get_args(Kind.__value__)
    }


def register(plugin: object, name: str | None = None) -> None:
    """Add a plugin that is not installed. If it claims a name that is taken, nothing changes."""
    with _lock:
        name = name or getattr(plugin, "__name__", f"{type(plugin).__name__} at {id(plugin):#x}")
        _manager().register(plugin, name)
        _offers.cache_clear()
        try:
            for kind in get_args(Kind.__value__):
                for offered, offers in _offers(kind).items():
                    if name in offers:
                        lookup(kind, offered)
        except PluginError:
            unregister(plugin)
            raise


def unregister(plugin: object) -> None:
    """Remove a plugin that `register` added."""
    with _lock:
        _manager().unregister(plugin)
        _offers.cache_clear()
