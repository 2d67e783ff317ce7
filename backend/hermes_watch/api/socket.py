"""The one WebSocket. It only says which topics changed; the data comes over HTTP."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from hermes_watch.api.dependencies import HubArg
from hermes_watch.live.broadcast import Subscription

router = APIRouter()


@router.websocket("/ws")
async def changes(socket: WebSocket, hub: HubArg) -> None:
    # Subscribed first, so that nothing falls between the handshake and the client's re-fetch.
    with hub.broadcast.subscribe() as subscription:
        await socket.accept()
        sender = asyncio.create_task(_send_changes(socket, subscription))
        try:
            while (await socket.receive())["type"] != "websocket.disconnect":
                pass
        finally:
            sender.cancel()


async def _send_changes(socket: WebSocket, subscription: Subscription) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        while True:
            await socket.send_json({"type": "changed", "topics": await subscription.next()})
