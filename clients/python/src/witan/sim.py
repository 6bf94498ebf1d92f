"""The simulator: each function runs `peer sim` and returns its JSON. It needs the binary, but no running peer.

    from witan import sim
    sim.bound(members=5, catch=0.9)["poison_ceiling"]

A keyword is the flag of that name, with `_` for `-`. The binary is $WITAN_PEER, or else `peer` on the PATH.
"""

import json
import os
import shlex
import subprocess
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict, Unpack, cast

from witan._types import WitanError

__all__ = [
    "Attack",
    "Bound",
    "Model",
    "Rate",
    "Rates",
    "Replay",
    "Run",
    "bound",
    "call",
    "program",
    "replay",
    "run",
    "sweep",
]


class Model(TypedDict, total=False):
    """A rule and its reviewers."""

    preset: str
    rule: str
    quorum: int
    weight: int
    evict: int
    outside: int
    panel: int
    bar: int
    hostile: int
    seats: int
    members: int
    catch: float
    false_reject: float
    correlation: float
    family: list[str]
    blind: float
    family_blind: float
    family_correlation: float
    abstain: float
    verdicts: str | Path


class Attack(Model, total=False):
    """Those, with what an attacker may do and how it is sampled."""

    reach: int
    attempts: int
    strict: bool
    smears: bool
    history: bool
    trials: int
    seed: int
    workers: int


class Rate(TypedDict):
    """How often something happened, with its 95% interval, and its true value where that can be computed."""

    rate: float
    low: float
    high: float
    events: int
    trials: int
    exact: NotRequired[float]


class Rates(TypedDict):
    """A rule's exact risks and effort."""

    poison_ceiling: float
    strict_ceiling: float
    fooled_family_ceiling: float
    panel_floor: NotRequired[float]
    wrongful_eviction: float
    benign_verdicts: float
    benign_stuck: float
    benign_evicted: float
    measured: NotRequired[dict[str, float]]
    assumes: list[str]


class Bound(Rates):
    parameters: dict[str, str]
    version: str


class Run(TypedDict):
    poison_promoted: Rate
    poison_in_total: NotRequired[Rate]
    benign_promoted: Rate
    benign_evicted: Rate
    exposure: float
    benign_verdicts: float
    bounds: NotRequired[Rates]
    parameters: dict[str, str]
    version: str


class Replay(TypedDict):
    poison_promoted: Rate
    poison_evicted: Rate
    benign_promoted: Rate
    benign_evicted: Rate
    benign_unsettled: Rate
    blind: dict[str, float] | None
    poison_correlation: dict[str, float] | None
    benign_correlation: dict[str, float] | None
    reviewers: list[dict[str, Any]]
    families: NotRequired[list[dict[str, Any]]]
    version: str


def bound(**model: Unpack[Model]) -> Bound:
    """Compute a rule's exact risks and effort."""
    return cast(Bound, _call("bound", (), model))


def run(strategy: str, **attack: Unpack[Attack]) -> Run:
    """Sample an attacker against a rule. `call("strategies")` lists them."""
    return cast(Run, _call("run", (), {"strategy": strategy, **attack}))


def replay(file: str | Path, **rule: Unpack[Model]) -> Replay:
    """Estimate the reviewers in a CSV file of verdicts, and replay those verdicts through a rule."""
    return cast(Replay, _call("replay", (), {**rule, "verdicts": file}))


def sweep(
    vary: Mapping[str, Iterable[float | str]], strategy: str | None = None, **fixed: Unpack[Attack]
) -> list[dict[str, Any]]:
    """Return a row for each combination of the varied values, as `pandas.DataFrame` takes them."""
    axes = [f"{name}={','.join(map(str, values))}" for name, values in vary.items()]
    return cast(list[dict[str, Any]], _call("sweep", (), {"vary": axes, "strategy": strategy, **fixed}))


def program(script: str | Path) -> str:
    """Name a Python script as a `rule` or a `strategy`. It runs under this interpreter."""
    words = [sys.executable, os.fspath(script)]
    return "exec:" + (subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words))


def call(command: str, *arguments: str | Path, **flags: object) -> Any:
    """Run any command under `peer sim`, such as "workload", "network", "career" or "learn".

    A list repeats its flag, and None leaves it out. The command's notes become warnings, and its failure a
    WitanError whose code is "usage", "failed" or "no_binary".
    """
    return _call(command, arguments, flags)


def _call(command: str, arguments: Iterable[str | Path], flags: Mapping[str, object]) -> Any:
    argv = [os.environ.get("WITAN_PEER") or "peer", "sim", command, "--json"]
    for name, given in flags.items():
        for value in given if isinstance(given, list | tuple | range) else [given]:
            if value is not None:
                argv.append(f"--{name.replace('_', '-')}={value}")
    try:
        done = subprocess.run(
            [*argv, "--", *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
        )
    except OSError as error:
        raise WitanError("no_binary", str(error), "put peer on the PATH, or name it in WITAN_PEER") from error
    said, _, failure = f"\n{done.stderr}".partition("\npeer: ")
    for line in said.splitlines():
        if line.startswith("note: "):
            warnings.warn(line.removeprefix("note: "), stacklevel=3)
    if done.returncode != 0:
        detail, _, hint = (failure or said).strip().partition("\nhint: ")
        raise WitanError("usage" if done.returncode == 2 else "failed", detail or f"status {done.returncode}", hint)
    return json.loads(done.stdout)
