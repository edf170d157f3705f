-- Each index now ends in the action and the outcome, so that one of them serves any mix of filters.
DROP INDEX audit_events_by_action;
DROP INDEX audit_events_by_actor;
DROP INDEX audit_events_by_project;
DROP INDEX audit_events_by_outcome;
CREATE INDEX audit_events_by_action ON audit_events (account_id, action, outcome, event_id);
CREATE INDEX audit_events_by_project ON audit_events (account_id, project_id, action, outcome, event_id)
    WHERE project_id IS NOT NULL;
CREATE INDEX audit_events_by_actor
    ON audit_events (account_id, actor_id, (coalesce(project_id, '')), action, outcome, event_id);

-- Which times lie on either side of a block of event ids. Both columns grow with the block.
CREATE TABLE audit_blocks (
    block BIGINT PRIMARY KEY,
    -- Of this block and all before it.
    latest BIGINT NOT NULL,
    -- Of this block and all after it that are in this table.
    earliest BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX audit_blocks_by_latest ON audit_blocks (latest, block);
CREATE INDEX audit_blocks_by_earliest ON audit_blocks (earliest, block);

CREATE TABLE audit_webhooks (
    webhook_id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts,
    url TEXT NOT NULL,
    sealed_secret BLOB NOT NULL,
    created_at BIGINT NOT NULL,
    -- The receiver has every record up to this one.
    delivered_id BIGINT NOT NULL,
    delivered_at BIGINT,
    -- The rest describe a delivery that is failing, whose last record is `retry_id`.
    failures BIGINT NOT NULL,
    last_error TEXT,
    retry_id BIGINT,
    retry_at BIGINT
);
CREATE INDEX audit_webhooks_by_account ON audit_webhooks (account_id);

-- An account with no row has the default. Null days keep records for ever, as accounts from before retention do.
CREATE TABLE audit_retention (
    account_id TEXT PRIMARY KEY REFERENCES accounts,
    days BIGINT
) WITHOUT ROWID;
INSERT INTO audit_retention (account_id) SELECT account_id FROM accounts;

INSERT INTO jobs (kind, key, run_at, due_at, attempt) VALUES ('audit.upkeep', '', 0, 0, 0);
