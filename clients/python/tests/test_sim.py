import contextlib
import io
import json
import re
import subprocess
from pathlib import Path
from typing import Any

import pytest

from witan import WitanError, sim

EXAMPLES = Path(__file__).parents[3] / "examples" / "sim"


def test_results_have_the_keys_that_their_types_promise() -> None:
    results: list[tuple[Any, Any]] = [
        (sim.Bound, sim.bound(family=["a:3", "b:2:0.9"], false_reject=0.05)),
        (sim.Run, run := sim.run("hide-rejects", strict=True, trials=10)),
        (sim.Rate, run["poison_promoted"]),
        (sim.Replay, sim.replay(EXAMPLES / "verdicts.csv", preset="pair")),
    ]
    for promised, got in results:
        assert promised.__required_keys__ <= got.keys()
    assert results[0][1]["parameters"]["family"] == "a:3:0.6:0.05;b:2:0.9:0.05"
    assert run["parameters"]["strict"] == "true"


def test_the_typed_keywords_are_the_flags_of_run() -> None:
    usage = subprocess.check_output(["peer", "sim", "run", "--help"], text=True).partition("Global Flags")[0]
    flags = {name.replace("-", "_") for name in re.findall(r"^ +--([a-z-]+)", usage, re.MULTILINE)}
    assert flags == sim.Attack.__optional_keys__ | {"strategy"}


def test_any_command_can_be_called() -> None:
    assert "patient" in [strategy["name"] for strategy in sim.call("strategies")]
    assert sim.call("workload", members=5, trials=2, seed=None)["trials"] == 2


def test_a_note_is_a_warning_and_a_failure_names_its_cause(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    with pytest.warns(UserWarning, match="two of equal size"):
        sim.bound(outside=2)
    with pytest.raises(WitanError, match="catch is") as refused:
        sim.bound(catch=7)
    assert refused.value.code == "usage" and "--help" in refused.value.hint
    script = tmp_path / "it's a rule.py"
    script.write_text("raise SystemExit('out of ideas')")
    with pytest.raises(WitanError, match="out of ideas"):
        sim.run("patient", rule=sim.program(script))
    monkeypatch.setenv("WITAN_PEER", str(tmp_path / "absent"))
    with pytest.raises(WitanError, match="WITAN_PEER"):
        sim.bound()


def test_the_notebook_runs_and_prints_what_it_shows(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(EXAMPLES)
    cells = [c for c in json.loads(Path("rules.ipynb").read_text("utf-8"))["cells"] if c["cell_type"] == "code"]
    assert cells
    names: dict[str, Any] = {}
    for cell in cells:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec("".join(cell["source"]), names)
        assert printed.getvalue() == "".join("".join(output["text"]) for output in cell["outputs"])
