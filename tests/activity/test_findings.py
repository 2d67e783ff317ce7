"""Replies that could not be sent."""

import time

from tests.support.findings import DAY_S, age_of, begin, found, only


def test_a_lost_reply_counts_until_another_reaches_its_chat(db, api):
    def send(chat, state, age_s):
        at = time.time() - age_s
        row = f"{chat}{age_s}", state, at, at, chat, "Blocked"
        db.connection.execute(
            "INSERT INTO delivery_obligations VALUES (?, ?, ?, ?, 'slack', ?, ?)", row
        )

    begin(db)
    db.connection.execute(
        "CREATE TABLE delivery_obligations "
        "(obligation_id, state, created_at, updated_at, platform, chat_id, last_error)"
    )
    send("old", "failed", 2 * DAY_S)
    send("a", "failed", 600)
    send("a", "abandoned", 300)
    send("b", "delivered", 60)
    finding = only(api, "replies_undelivered")
    assert (finding["message"], age_of(finding)) == ("2 replies could not be sent on slack.", 10)
    send("a", "delivered", 30)
    assert found(api) == []
