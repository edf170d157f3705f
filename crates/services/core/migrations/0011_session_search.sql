-- What sessions are found by, in lower case: the title, as `seq` 0, and the start of each message that was sent.
CREATE TABLE session_texts (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (session_id, seq)
) WITHOUT ROWID;

INSERT INTO session_texts SELECT session_id, 0, lower(title) FROM sessions WHERE title IS NOT NULL;
INSERT INTO session_texts
SELECT session_id, seq, lower(substr(record, 33, 2000)) FROM session_entries
WHERE substr(record, 1, 32) = '{"entry":{"kind":"user","text":"';
