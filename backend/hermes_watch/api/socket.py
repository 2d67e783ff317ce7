"""The one WebSocket. It only says which topics changed; the data comes over HTTP."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from fastapi.responses import JSONResponse

from hermes_watch.api.dependencies import HubArg
from hermes_watch.live.broadcast import Subscription

router = APIRouter()

# Each holds a descriptor, of which macOS gives a process 256.
MAX_CLIENTS = 200


@router.websocket("/ws")
async def changes(socket: WebSocket, hub: HubArg) -> None:
    if hub.broadcast.clients >= MAX_CLIENTS:
        detail = f"There are {MAX_CLIENTS} live clients already, which is the limit."
        await socket.send_denial_response(JSONResponse({"detail": detail}, 503))
        return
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
