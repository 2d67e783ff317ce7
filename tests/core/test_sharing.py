import asyncio

import httpx
from starlette.responses import PlainTextResponse

from hermes_watch.web.sharing import SharedAnswers
from tests.support.server import PATIENCE_S


def test_those_who_ask_during_an_answer_share_the_next_one():
    async def scenario():
        begun, may_finish = [], asyncio.Event()

        async def app(scope, receive, send):
            begun.append(scope["query_string"])
            number = begun.count(scope["query_string"])
            await may_finish.wait()
            await PlainTextResponse(f"{scope['query_string'].decode()}{number}")(
                scope, receive, send
            )

        transport = httpx.ASGITransport(SharedAnswers(app))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
            asked = [asyncio.create_task(http.get(f"/api/x?{query}")) for query in "aaaab"]
            async with asyncio.timeout(PATIENCE_S):
                while b"b" not in begun:
                    await asyncio.sleep(0)
            may_finish.set()
            answers = [*await asyncio.gather(*asked), await http.get("/api/x?a")]
        return [answer.text for answer in answers]

    assert asyncio.run(scenario()) == ["a1", "a2", "a2", "a2", "b1", "a3"]
