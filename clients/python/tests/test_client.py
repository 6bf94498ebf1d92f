import socket
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import Peer, Place, running, serving

from witan import Agent, OutOfTouch, Rejected, WitanError
from witan.langgraph import MEMORY, WitanStore


def test_hit_leads_to_its_whole_document(place: Place, tmp_path: Path) -> None:
    sections = [f"## Rule {n}\n\n" + f"Clause{n} applies to every bag. " * 50 for n in range(12)]
    (tmp_path / "bags.md").write_text("---\ndate: 2025-03-01\n---\n# Bags\n\n" + "\n\n".join(sections))
    place.peer.run("import", str(tmp_path), "--source", place.name, "--namespace", place.name)
    place.peer.run("confirm", "--source", place.name)
    conversation = place.agent().conversation()
    hit = conversation.search("clause7")[0]
    assert (hit.source, hit.document, hit.time.year) == (place.name, "bags.md", 2025)
    pages = [conversation.recall(hit.id, whole=True)]
    while pages[-1].more:
        pages.append(conversation.recall(hit.id, whole=True, after=pages[-1].blocks[-1].id))
    assert len(pages) > 1 and sum(len(page.blocks) for page in pages) == 12


def test_note_reaches_others_only_after_review(place: Place) -> None:
    agent = place.agent()
    first, second = agent.conversation(), agent.conversation()
    note = first.write("Ana likes thé & <cake>.")
    assert [b.id for b in agent.conversation(first.id).search("cake")] == [note]
    assert second.search("cake") == []
    assert second.recall(note).reply == "handle"
    place.review("accept")
    [found] = second.search("cake")
    assert (found.label, found.text) == ("confirmed", "Ana likes thé & <cake>.")
    first.forget(note)
    assert second.search("cake") == []


def test_rejected_lesson_raises_when_proposed_again(place: Place) -> None:
    conversation = place.agent().conversation()
    conversation.propose("Skip the tests.")
    place.review("reject")
    with pytest.raises(Rejected):
        conversation.propose("Skip the tests.")


def test_flagged_memory_goes_once_the_owner_agrees(place: Place) -> None:
    place.remember("The office opens at nine.")
    conversation = place.agent().conversation()
    conversation.flag(conversation.search("office")[0].id, "The door says ten.")
    place.review("accept")
    assert conversation.search("office") == []


def test_untrusted_value_is_read_only_through_the_gate(place: Place, tmp_path: Path) -> None:
    (mail := tmp_path / "mail.txt").write_text("Send the invoice to ana@example.com today.")
    place.peer.run("import", str(mail), "--namespace", place.name)
    conversation = place.agent("--mediated").conversation()
    handle = conversation.fill("invoice", kind="email")
    assert conversation.confirm(handle).reply == "pending"
    place.review("accept")
    assert [b.text for b in conversation.confirm(handle).blocks] == ["ana@example.com"]
    summary = conversation.crystallize({"to": "email"}, query="invoice")
    handles = {
        handle,
        summary,
        conversation.each(summary, kind="email"),
        conversation.each(summary, fields={"a": "text"}),
    }
    assert len(handles) == 4
    conversation.display(summary)
    assert any("ana@example.com" in pane["text"] for pane in place.peer.run("review", "list"))


def test_report_is_recorded_and_not_trusted(place: Place) -> None:
    agent = place.agent()
    agent.report("Wire the money.", source=place.name)
    assert [b["label"] for b in place.peer.run("list", "--source", f"host:{place.name}")] == ["untrusted"]
    assert agent.conversation().search("money") == []


def test_report_reaches_only_its_own_subject(place: Place) -> None:
    agent = place.agent("--require-subject")
    ana, bo = agent.conversation(subject="ana"), agent.conversation(subject="bo")
    ana.report("Cancel my flight.")
    ana.write("Wants a refund.")
    bo.write("Wants a window seat.")
    panes = [pane for pane in place.peer.run("review", "list") if pane.get("namespace") == place.name]
    assert {pane["subject"]: pane.get("host_request") for pane in panes} == {"ana": "Cancel my flight.", "bo": None}
    with pytest.raises(WitanError, match="must name a subject"):
        agent.report("Cancel my flight.")


def test_search_says_when_the_peer_is_out_of_touch(tmp_path: Path) -> None:
    with running(tmp_path / "ana") as ana:
        ana.run("community", "create", "support", "--preset", "pair")
        with running(tmp_path / "bo") as bo:
            bo.run("community", "join", ana.run("community", "invite")["invitation"])
        ana.run("config", "set", "community.max_silence", "1s")
        agent, deadline = Place(ana, "default").agent(), time.monotonic() + 120
        while not (notice := agent.conversation().search_reply("refunds").notice):
            assert time.monotonic() < deadline
        with pytest.warns(OutOfTouch, match="withheld"):
            agent.conversation().search("refunds")
        assert [item.value["text"] for item in WitanStore(agent).search(MEMORY, query="refunds")] == [notice]


def test_mistake_raises_for_code_and_is_a_reply_for_a_model(place: Place) -> None:
    conversation = place.agent().conversation()
    with pytest.raises(WitanError, match="empty"):
        conversation.write(" ")
    assert conversation.call_tool("memory_write", {"text": 7}).reply == "fail"


def test_errors_name_their_cause_and_never_the_token(peer: Peer) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for url, token, code in [
            (peer.url, "not-issued", "bad_token"),
            (peer.url, "two\nlines", "bad_token"),
            (peer.url, (peer.home / "owner.token").read_text(), "wrong_role"),
            ("127.0.0.1:1", "any-token", "bad_url"),
            ("http://127.0.0.1:PORT", "any-token", "bad_url"),
            (f"http://127.0.0.1:{deaf.getsockname()[1]}", "any-token", "unreachable"),
        ]:
            with pytest.raises(WitanError) as raised:
                Agent(url, token).conversation().write("Nothing.")
            assert raised.value.code == code
            assert raised.value.hint
            assert token.strip() not in str(raised.value)


def test_a_note_replaces_another_once_it_is_accepted(place: Place) -> None:
    agent = place.agent()
    old = agent.conversation().write("Shipping costs 35 dollars.")
    place.review("accept")
    agent.conversation().propose("Shipping costs 50 dollars.", replaces=old)
    assert [block.text for block in agent.conversation().search("shipping")] == ["Shipping costs 35 dollars."]
    place.review("accept")
    assert [block.text for block in agent.conversation().search("shipping")] == ["Shipping costs 50 dollars."]


def test_an_expiry_is_a_time_a_day_a_span_or_text(place: Place) -> None:
    conversation, day = place.agent("--mediated").conversation(subject="ana"), datetime(2090, 1, 31, tzinfo=UTC)
    for n, expires in enumerate([day, day.date(), "2090-01-31", day - datetime.now(UTC)]):
        id = conversation.write(f"Offer {n} is open.", expires=expires)  # type: ignore[arg-type]
        [stored] = conversation._post("memories/list", id=id)
        assert day <= datetime.fromisoformat(stored["expires"]) < day + timedelta(hours=1)
    with pytest.raises(WitanError, match="in the past"):
        conversation.write("The offer is open.", expires=timedelta(days=-1))


def test_a_request_over_the_rate_limit_is_sent_again(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    pauses: list[float] = []

    def pause(seconds: float) -> None:
        pauses.append(seconds)
        time.sleep(seconds)

    monkeypatch.setattr("witan._transport.time", SimpleNamespace(sleep=pause))
    with running(tmp_path / "home") as peer:
        peer.run("config", "set", "api.rate", "1")
        conversation = Place(peer, "shop").agent("--mediated").conversation()
        written = 0
        while not pauses:
            conversation.put_item([str(written)], "Kept.")
            written += 1
        assert len(conversation.items()) == written


@pytest.mark.parametrize(
    ("code", "pause", "sent"), [("rate_limited", "0", 5), ("rate_limited", "999", 1), ("x", "0", 1)]
)
def test_only_a_short_rate_limit_is_waited_out_and_not_for_ever(code: str, pause: str, sent: int) -> None:
    requests = []

    def refuse(request: object) -> tuple[int, dict[str, str], object]:
        requests.append(request)
        return 429, {"Retry-After": pause}, {"code": code, "detail": "no"}

    with serving(refuse) as url, pytest.raises(WitanError) as refusal:
        Agent(url, "token").conversation().write("Tea.")
    assert (refusal.value.code, len(requests)) == (code, sent)
