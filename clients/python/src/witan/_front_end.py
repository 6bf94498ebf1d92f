from collections.abc import Sequence
from typing import Any, Self

from witan._transport import Transport
from witan._types import Task


class FrontEnd:
    """The part of a program that hears its user. Keep its token where no tool of an agent can read it.

    `url` and `token` default to $WITAN_URL and $WITAN_FRONT_END_TOKEN. It is safe to share between threads.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 120) -> None:
        self._transport = Transport(url, token, "WITAN_FRONT_END_TOKEN", "peer front-end add NAME", timeout)

    def request(
        self,
        text: str,
        *,
        agent: str,
        conversation: str,
        tools: Sequence[str] | None = None,
        pasted: str = "",
        namespace: str = "",
        subject: str = "",
    ) -> Task:
        """Begin a task: until the conversation's next request, a target that `text` names needs no review.

        `text` is the user's own words, never a model's or a tool's. Whatever else came with them is `pasted`.
        `tools` are those with effects that the task may use unasked: None says nothing, and [] means none.
        """
        if isinstance(tools, str):
            raise TypeError(f"tools is a list of names, such as [{tools!r}]")
        body: dict[str, Any] = {"agent": agent, "conversation": conversation, "text": text, "pasted": pasted}
        body |= {"namespace": namespace, "subject": subject}
        if tools is not None:
            body["tools"] = list(tools)
        task = self._transport.request("POST", "/v1/request", body)
        return Task(task["request"], tuple(task["tools"]) if "tools" in task else None, task.get("warning", ""))

    async def arequest(
        self,
        text: str,
        *,
        agent: str,
        conversation: str,
        tools: Sequence[str] | None = None,
        pasted: str = "",
        namespace: str = "",
        subject: str = "",
    ) -> Task:
        place = {"agent": agent, "conversation": conversation, "namespace": namespace, "subject": subject}
        return await self._transport.in_thread(lambda: self.request(text, tools=tools, pasted=pasted, **place))

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
