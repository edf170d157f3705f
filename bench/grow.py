"""Grows a stopped server's SQLite database by copying a row: grow.py FILE SESSIONS AUDIT_RECORDS."""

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


file, sessions, audit_records = sys.argv[1:]
db = sqlite3.connect(file)
with db:
    copy_newest_row(db, "sessions", "session_id", "printf('ses_%026d', n)", int(sessions))
    copy_newest_row(db, "audit_events", "event_id", "event_id + n", int(audit_records))
db.close()
