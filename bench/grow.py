"""Grows a stopped server's SQLite database by copying rows.

grow.py FILE lists SESSIONS AUDIT_RECORDS
grow.py FILE messages SESSION_ID MESSAGES
"""

import sqlite3
import sys


def copy_newest_row(db: sqlite3.Connection, table: str, key: str, new_key: str, copies: int) -> None:
    columns = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(new_key if name == key else name for name in columns)
    db.execute(
        f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ?),"
        f" newest AS MATERIALIZED (SELECT * FROM {table} ORDER BY {key} DESC LIMIT 1)"
        f" INSERT INTO {table} SELECT {values} FROM copy, newest",
        [copies],
    )


def grow_lists(db: sqlite3.Connection, sessions: str, audit_records: str) -> None:
    copy_newest_row(db, "sessions", "session_id", "printf('ses_%026d', n)", int(sessions))
    copy_newest_row(db, "audit_events", "event_id", "event_id + n", int(audit_records))


def grow_messages(db: sqlite3.Connection, session_id: str, wanted: str) -> None:
    """Repeats the whole conversation."""
    counts = "SELECT last_seq, message_count FROM sessions WHERE session_id = ?"
    entries, messages = db.execute(counts, [session_id]).fetchone()
    rounds = -(-int(wanted) // messages)
    db.executemany(
        "INSERT INTO session_entries SELECT session_id, seq + ?, messages_before + ?, created_at, record"
        " FROM session_entries WHERE session_id = ? AND seq <= ?",
        [(n * entries, n * messages, session_id, entries) for n in range(1, rounds)],
    )
    total = "UPDATE sessions SET last_seq = ?, message_count = ? WHERE session_id = ?"
    db.execute(total, [rounds * entries, rounds * messages, session_id])


file, what, *arguments = sys.argv[1:]
db = sqlite3.connect(file)
with db:
    {"lists": grow_lists, "messages": grow_messages}[what](db, *arguments)
db.close()
