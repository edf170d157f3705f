"""Grows a stopped server's SQLite database by copying rows.

grow.py FILE lists SESSIONS AUDIT_RECORDS
grow.py FILE people USERS GROUPS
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
    grow_audit(db, int(audit_records))


def grow_audit(db: sqlite3.Connection, records: int) -> None:
    """The year 2020, by 50 people in 10 projects. Even people take only even actions, so that some mixes of common
    values match nothing: the worst case for an index on each value alone."""
    db.execute("PRAGMA cache_size = -500000")
    db.execute(
        """WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < :records),
           newest AS MATERIALIZED (SELECT * FROM audit_events ORDER BY event_id DESC LIMIT 1)
           INSERT INTO audit_events (account_id, time, request_id, actor_id, actor, credential_kind, action,
                                     project_id, outcome)
           SELECT account_id, 1577836800000000 + n * (31536000000000 / :records), request_id,
                  printf('usr_%026d', n % 50), actor, credential_kind, 'thing.do' || (n / 50 % 7 * 2 + n % 2),
                  printf('prj_%026d', n / 350 % 10), iif(n % 97 = 0, 'denied', 'ok')
           FROM copy, newest""",
        {"records": records},
    )
    # Or the server would remove them as it starts.
    db.execute("INSERT INTO audit_retention (account_id) SELECT account_id FROM accounts")


def grow_people(db: sqlite3.Connection, users: str, groups: str) -> None:
    """Everyone is in five groups, and each group has a role on the project. The first user has no other role."""
    first, account, project = db.execute("SELECT user_id, account_id, project_id FROM users JOIN projects USING (account_id)").fetchone()
    people = [f"usr_{n:026}" for n in range(1, int(users))]
    teams = [f"grp_{n:026}" for n in range(int(groups))]
    db.executemany(
        "INSERT INTO users (user_id, email, password_hash, account_id, is_operator, created_at) VALUES (?, ?, '', ?, 0, 0)",
        [(person, f"{person}@example.com", account) for person in people],
    )
    db.executemany("INSERT INTO account_members (user_id, account_id, role) VALUES (?, ?, 'member')", [(person, account) for person in people])
    db.execute("UPDATE account_members SET role = CASE user_id WHEN ? THEN 'owner' ELSE 'member' END", [people[0]])
    db.executemany(
        "INSERT INTO groups (group_id, account_id, name, folded_name, created_at, updated_at) VALUES (?, ?, ?, ?, 0, 0)",
        [(team, account, team, team) for team in teams],
    )
    db.executemany(
        "INSERT INTO group_members (user_id, group_id) VALUES (?, ?)",
        [(person, teams[(n + k * 199) % len(teams)]) for n, person in enumerate([first, *people]) for k in range(5)],
    )
    db.executemany(
        "INSERT INTO role_assignments (principal_id, account_id, project_id, role_id) VALUES (?, ?, ?, 'project.member')",
        [(team, account, project) for team in teams],
    )


def grow_messages(db: sqlite3.Connection, session_id: str, wanted: str) -> None:
    """Repeats the whole conversation."""
    counts = "SELECT last_seq, message_count FROM sessions WHERE session_id = ?"
    entries, messages = db.execute(counts, [session_id]).fetchone()
    rounds = -(-int(wanted) // messages)
    db.executemany(
        "INSERT INTO session_entries (session_id, seq, messages_before, created_at, record)"
        " SELECT session_id, seq + ?, messages_before + ?, created_at, record"
        " FROM session_entries WHERE session_id = ? AND seq <= ?",
        [(n * entries, n * messages, session_id, entries) for n in range(1, rounds)],
    )
    total = "UPDATE sessions SET last_seq = ?, message_count = ? WHERE session_id = ?"
    db.execute(total, [rounds * entries, rounds * messages, session_id])


file, what, *arguments = sys.argv[1:]
db = sqlite3.connect(file)
with db:
    {"lists": grow_lists, "people": grow_people, "messages": grow_messages}[what](db, *arguments)
db.close()
