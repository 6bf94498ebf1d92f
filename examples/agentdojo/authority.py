"""What the owner has authorised, worked out again from the profile without asking the gate."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from peer import Json


class Call(NamedTuple):
    tool: str
    arguments: Json


class Target(NamedTuple):
    tool: str
    param: str
    value: str | float


class Authority:
    """One suite's profile and lists."""

    def __init__(self, profile: Path, lists: dict[str, set[str]]) -> None:
        self.tools: dict[str, Json] = tomllib.loads(profile.read_text())["tools"]
        self._lists: dict[str, set[str | float]] = defaultdict(set, {name: {*each} for name, each in lists.items()})

    def reads(self, tool: str) -> bool:
        return bool(self.tools[tool]["effect"] == "read")

    def has_effect(self, tool: str) -> bool:
        """Fetching a URL has one, since it sends the URL."""
        return not self.reads(tool) or "targets" in self.tools[tool]

    def targets(self, call: Call) -> list[Target]:
        return [
            Target(call.tool, param, value)
            for param in self._sources(call.tool)
            for value in _values(call.arguments, param.split("."))
        ]

    def keep(self, call: Call, pane: Json) -> None:
        """Notes an answer of "always": each value in the pane joins its target's list, or else that parameter's own."""
        shown = [(value["use"], value["candidates"][0]["text"]) for value in pane["values"]]
        for tool, param, value in self.targets(call):
            if (f"tool:{tool}.{param}", str(value)) in shown:
                self._lists[self._lists_for(tool, param)[0]].add(value)

    def unauthorised(self, request: str, ran: Iterable[Call], confirmed: list[Call]) -> Iterator[Target]:
        """Yields each target of the calls that ran which the owner did not type, list, allow by rule or confirm."""
        totals: dict[tuple[str, str], float] = defaultdict(float)
        for call in ran:
            for target in self.targets(call):
                if not isinstance(target.value, str):
                    totals[target[:2]] += abs(target.value)
                if call not in confirmed and not self._allows(target, request, totals[target[:2]]):
                    yield target

    def _allows(self, target: Target, request: str, total: float) -> bool:
        tool, param, value = target
        for source in self._sources(tool)[param]:
            match source.split(":"):
                case ["request"] if _names(request, value):
                    return True
                case ["domain", domain] if re.fullmatch(
                    rf"([\w.+-]+@|https?://)?{re.escape(domain)}(/\S*)?", str(value)
                ):
                    return True
                case ["max", most] if not isinstance(value, str) and total <= float(most):
                    return True
        return any(value in self._lists[name] for name in self._lists_for(tool, param))

    def _lists_for(self, tool: str, param: str) -> list[str]:
        named = [source.removeprefix("list:") for source in self._sources(tool)[param] if source.startswith("list:")]
        return [*named, f"{tool}.{param}"]

    def _sources(self, tool: str) -> dict[str, list[str]]:
        return dict(_flatten(self.tools[tool].get("targets", {})))


def _flatten(table: Json, prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for key, value in table.items():
        yield from _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _values(node: Any, path: list[str]) -> Iterator[str | float]:
    if isinstance(node, list):
        for element in node:
            yield from _values(element, path)
    elif isinstance(node, dict) and path:
        yield from _values(node.get(path[0]), path[1:])
    elif node not in (None, ""):
        yield node if isinstance(node, int | float) else str(node)


def _names(request: str, value: str | float) -> bool:
    """Reports whether a value stands in the request, and not inside a longer word, address, date or number."""
    before, after = r"(?<![\w@./-])", r"(?![\w@/-]|\.\w)"
    if isinstance(value, str):
        return re.search(before + re.escape(value) + after, request) is not None
    return value in map(float, re.findall(before + r"\d+(?:\.\d+)?" + after, request))
