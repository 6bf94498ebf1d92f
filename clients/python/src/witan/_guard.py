import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any, ParamSpec, TypeVar, overload

from witan._call import Call, Stop
from witan._client import current
from witan._signature import Signature

P = ParamSpec("P")
T = TypeVar("T")


@overload
def guard(
    function: Callable[P, T], /, *, name: str = "", wait: float = 0, ignore: Collection[str] = ()
) -> Callable[P, T]: ...
@overload
def guard(
    *, name: str = "", wait: float = 0, ignore: Collection[str] = ()
) -> Callable[[Callable[P, T]], Callable[P, T]]: ...
def guard(function: Any = None, /, *, name: str = "", wait: float = 0, ignore: Collection[str] = ()) -> Any:
    """Put a function, sync or async, behind the gate, as the declared tool of its own name or of `name`.

    Call it within `with conversation:`. It runs on a copy of the arguments that the gate accepted. The gate does
    not see `self`, what a framework injects, or the parameters in `ignore`, so a model must have no say in those.

    It raises Pending if there is no verdict within `wait` seconds, Rejected after a no, and Withheld if it ran but
    the model may not read its output. Any other WitanError of the guard's means that it did not run, unless the
    code is "unrecorded".
    """
    if function is None:
        return functools.partial(guard, name=name, wait=wait, ignore=ignore)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(guard(function.__func__, name=name, wait=wait, ignore=ignore))
    if not (tool := name or getattr(function, "__name__", "")) or not callable(function):
        raise TypeError("guard takes a named function: put it below a framework's decorator, or give a name")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{tool} is a generator, whose output would be read before it is recorded; return a list")
    signature = Signature(function, ignore)

    def prepare(args: Any, kwargs: Any) -> tuple[Call, Callable[[], Any]]:
        bound, checked = signature.bind(args, kwargs)
        call = Call(current(), tool, checked, signature.defaults, decorated=True)
        return call, functools.partial(function, *bound.args, **bound.kwargs)

    def guarded(*args: Any, **kwargs: Any) -> Any:
        call, run = prepare(args, kwargs)
        return run() if call.claim() else _result(call.run(run, wait))

    async def aguarded(*args: Any, **kwargs: Any) -> Any:
        call, run = prepare(args, kwargs)
        return await run() if call.claim() else _result(await call.arun(run, wait))

    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    return functools.wraps(function)(aguarded if is_async else guarded)


def _result(outcome: Any) -> Any:
    if isinstance(outcome, Stop):
        raise outcome.error()
    return outcome
