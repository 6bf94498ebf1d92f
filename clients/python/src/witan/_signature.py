"""Finds, in a call of a Python function, the arguments that are the gate's business."""

import copy
import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from witan._encode import Unencodable, default_of, encode, is_a

# What frameworks pass to a tool of their own accord. A model cannot make one of these.
_INJECTED = {
    "agents": ("RunContextWrapper",),
    "pydantic_ai": ("RunContext",),
    "langgraph": ("Runtime", "ToolRuntime"),
    "langchain_core": ("RunnableConfig", "InjectedToolArg", "BaseRunManager", "BaseCallbackManager"),
}


class Signature:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str] = ()) -> None:
        self._function, self._signature = function, inspect.signature(function)
        parameters = self._signature.parameters
        if unknown := set(ignore) - set(parameters):
            raise TypeError(f"there are no parameters {sorted(unknown)} to ignore")
        self._ignore = set(ignore)
        if _is_method(function):
            self._ignore |= {"self", "cls"} & set(list(parameters)[:1])
        self.defaults = {
            name: default_of(p.default) if is_a(type(p.default), "pydantic", "FieldInfo") else p.default
            for name, p in parameters.items()
        }

    def bind(self, args: Any, kwargs: Mapping[str, Any]) -> tuple[inspect.BoundArguments, dict[str, Any]]:
        """Return what to run the function with, and the same by name for the gate.

        Both are a copy, so that nothing can change between the check and the run.
        """
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        checked: dict[str, Any] = {}
        for name, value in bound.arguments.items():
            parameter = self._signature.parameters[name]
            if name in self._ignore or name in self.injected or is_injected(type(value)):
                continue
            if _is_encodable(value):
                value = bound.arguments[name] = copy.deepcopy(value)
            elif value is parameter.default:  # a sentinel, a client or a clock, which no profile can name
                continue
            if parameter.kind is not parameter.VAR_KEYWORD:
                checked[name] = value
            elif clash := value.keys() & self._signature.parameters.keys() - {name}:
                raise TypeError(f"the gate cannot tell the keywords {sorted(clash)} from the parameters of that name")
            else:
                checked |= value
        return bound, checked

    @cached_property
    def injected(self) -> set[str]:
        """Annotations are read at the first call, when the names in them are all defined."""
        names = getattr(inspect.unwrap(self._function), "__globals__", {})
        return {name for name, p in self._signature.parameters.items() if is_injected(_resolve(p.annotation, names))}


def _is_method(function: Callable[..., Any]) -> bool:
    """Elsewhere than in a class, a parameter named cls may well be the model's."""
    return inspect.isfunction(function) and not f"<locals>.{function.__qualname__}".rpartition(".")[0].endswith(
        "<locals>"
    )


def _resolve(annotation: Any, names: dict[str, Any]) -> Any:
    try:
        return get_type_hints(SimpleNamespace(__annotations__={"it": annotation}), names, include_extras=True)["it"]
    except (NameError, AttributeError, TypeError):  # it is only for a type checker, so the value is checked
        return None


def is_injected(hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return is_injected(parts[0]) or any(is_injected(m) or is_injected(type(m)) for m in parts[1:])
    if origin in (Union, UnionType):
        return all(is_injected(part) for part in parts if part is not type(None))
    return any(is_a(origin or hint, package, *names) for package, names in _INJECTED.items())


def _is_encodable(value: Any) -> bool:
    try:
        encode(value)
    except Unencodable:
        return False
    return True
