"""Keeps the import paths and names of earlier releases working. Nothing in the project uses them.

Every package imports this, which is why it lives in the lowest one. An old path loads its new module only when it is
imported, and then forwards both reading and patching to it.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, TypeVar

from souls.moved_paths import MOVED, OLD_ARGUMENTS, RENAMED

T = TypeVar("T")


def old_path(target: str) -> Any:
    """The object at `module:name`."""
    module, name = target.split(":")
    return getattr(import_module(module), name)


def keeps_old_members(cls: type[T]) -> type[T]:
    """Gives instances the members that only the class of the same name in `bot.released` has."""

    def old_member(self: T, name: str) -> Any:
        if not name.startswith("_") and (member := vars(old_path(f"bot.released:{cls.__name__}")).get(name)):
            return member.__get__(self, cls)
        raise AttributeError(f"{cls.__name__!r} object has no attribute {name!r}")

    cls.__getattr__ = old_member  # type: ignore[attr-defined]
    return cls


def _target(path: str, name: str) -> str:
    """Where a name of an old module is now."""
    renamed = RENAMED.get(path, {}).get(name)
    if not renamed and (path not in MOVED or (name.startswith("__") and name != "__file__")):
        raise AttributeError(f"module {path!r} has no attribute {name!r}")
    return renamed if renamed and ":" in renamed else f"{MOVED.get(path, path)}:{renamed or name}"


def _look_up(path: str, name: str) -> Any:
    value = old_path(_target(path, name))
    return _with_old_arguments(value) if inspect.isfunction(value) else value


@functools.cache
def _with_old_arguments(function: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(function)
    new_names = {OLD_ARGUMENTS[name]: name for name in signature.parameters if name in OLD_ARGUMENTS}
    if not new_names:
        return function

    def renamed(keywords: dict[str, Any]) -> dict[str, Any]:
        return {new_names.get(name, name): value for name, value in keywords.items()}

    def call(*values: Any, **keywords: Any) -> Any:
        return function(*values, **renamed(keywords))

    async def call_async(*values: Any, **keywords: Any) -> Any:
        return await call(*values, **keywords)

    wrapper = functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
    parameters = [each.replace(name=OLD_ARGUMENTS.get(name, name)) for name, each in signature.parameters.items()]
    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return wrapper


class _OldModule(ModuleType):
    """Stands at a path where there is no file any more."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            offered = [*vars(import_module(MOVED[self.__name__])), *RENAMED.get(self.__name__, ())]
            return [each for each in offered if not each.startswith("_")]
        return _look_up(self.__name__, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            super().__setattr__(name, value)
            return
        module, new_name = _target(self.__name__, name).split(":")
        is_ours = getattr(value, "__code__", None) and value.__code__.co_filename == __file__
        setattr(import_module(module), new_name, value.__wrapped__ if is_ours else value)

    def __delattr__(self, name: str) -> None:
        """`mock.patch` deletes before it restores, and restores only what it then finds missing."""
        module, new_name = _target(self.__name__, name).split(":")
        delattr(import_module(module), new_name)


class _OldModuleLoader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Nothing is loaded until a name is asked for."""


class _OldNamesLoader(SourceFileLoader):
    """For a path that still has a file, which has lost some of its names."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if "__getattr__" not in vars(module):
            vars(module)["__getattr__"] = functools.partial(_unless_submodule, module)


def _unless_submodule(module: ModuleType, name: str) -> Any:
    """`from package import submodule` asks the package first, and must not load the package's old contents."""
    if "__path__" in vars(module) and PathFinder.find_spec(f"{module.__name__}.{name}", module.__path__):
        raise AttributeError(name)
    return _look_up(module.__name__, name)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MOVED and name not in RENAMED:
            return None
        spec = PathFinder.find_spec(name, path)
        if not spec or not spec.origin:
            return ModuleSpec(name, _OldModuleLoader(name, name))
        spec.loader = _OldNamesLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder)
