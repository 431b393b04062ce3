"""What a vote link opens: one small page, phone.html, and the answers to its messages.

It is served beside Streamlit. A phone then loads a few kilobytes and has no session, and a tap runs no page's script.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from mlabel_core.data.errors import InputError
from mlabel_core.ui.widgets import rendered
from mlabel_core.work.store import NoSuchWork, chosen_store
from mlabel_core.work.voting.ballots import takes_votes
from mlabel_core.work.voting.poll import Poll
from mlabel_core.work.work import Access, Work

MOST_MESSAGE_BYTES = 500_000
# Saved work stays loaded for this long after a message.
KEEP_SECONDS = 120
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'unsafe-inline'; img-src data:; connect-src 'self'",
}


def work_to_vote_on(key: str) -> Work:
    """Returns the `Work`, with its project, that a vote link's key opens. Raises NoSuchWork for any other key."""
    access = Access.open(key, chosen_store(), "")
    if access.role != "vote" or not takes_votes(access.work.project.reading.first):
        raise NoSuchWork
    return access.work


@dataclass
class _Queue:
    """The messages that wait on one vote link. All that have come in are answered at once, with one write to disk."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    waiting: list[tuple[bytes, dict[str, Any]]] = field(default_factory=list)
    work: Work | None = None

    async def reply(self, key: str, message: bytes) -> dict[str, Any]:
        """Returns the dict to send as JSON in reply to a voter's message, once earlier messages are answered."""
        reply: dict[str, Any] = {}
        self.waiting.append((message, reply))
        async with self.turn:
            if not reply:
                batch, self.waiting = self.waiting, []
                answers = await asyncio.to_thread(self._answers, key, [message for message, _ in batch])
                for (_, its_reply), answer in zip(batch, answers, strict=True):
                    its_reply.update(answer)
        return reply

    def _answers(self, key: str, messages: list[bytes]) -> list[dict[str, Any]]:
        """Returns a list with a reply dict for each voter's message, which holds a "refusal" if voting is not possible.
        The link's key is looked up every time, so that revoking it takes effect.
        """
        self.work = None
        try:
            work = work_to_vote_on(key)
        except NoSuchWork:
            return [{"refusal": "This link is not open for voting. Ask for a new one."}] * len(messages)
        except InputError:
            return [{"refusal": "The server cannot open this vote just now. Keep this page open."}] * len(messages)
        # Without a store, a voter must not keep the owner's data in memory.
        self.work = work if work.store else None
        return Poll(work).replies(messages)


@dataclass
class VoteLinks:
    """ASGI middleware that answers /vote?key=…, and leaves every other request to the dashboard."""

    app: ASGIApp
    _queues: WeakValueDictionary[str, _Queue] = field(default_factory=WeakValueDictionary)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_vote = scope["type"] == "http" and scope["path"].endswith("/vote")
        if is_vote and "key" in (request := Request(scope, receive)).query_params:
            await (await self._response(request))(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _response(self, request: Request) -> Response:
        """Returns an HTTP `Response` with the voting page or, for a POST, the JSON reply to the voter's message."""
        if request.method != "POST":
            return HTMLResponse(rendered("vote/phone.html"), headers=_HEADERS)
        message, key = b"", request.query_params["key"]
        try:
            async for part in request.stream():
                if len(message := message + part) > MOST_MESSAGE_BYTES:
                    return Response(status_code=413)
        except ClientDisconnect:
            return Response(status_code=400)
        queue = self._queues.setdefault(key, _Queue())
        reply = await queue.reply(key, message)
        if queue.work:
            asyncio.get_running_loop().call_later(KEEP_SECONDS, lambda: queue)
        return Response(msgspec.json.encode(reply), media_type="application/json", headers=_HEADERS)
