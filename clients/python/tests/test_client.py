import socket
from pathlib import Path

import pytest
from conftest import Peer, Place

from witan import Agent, Rejected, WitanError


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
