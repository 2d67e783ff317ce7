"""This WebSocket tells its clients which topics changed."""

from fastapi import WebSocket

from hermes_watch.core.routing import CoreArg, new_router
from hermes_watch.core.sockets import serve_client
from hermes_watch.core.topics import Subscription

router = new_router()


@router.websocket("/ws")
async def changes(socket: WebSocket, core: CoreArg) -> None:
    async def send_changes(subscription: Subscription) -> None:
        while True:
            await socket.send_json({"type": "changed", "topics": await subscription.next()})

    await serve_client(socket, core.topics, send_changes)
