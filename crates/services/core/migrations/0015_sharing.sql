-- An agent, a skill or a shared connector account whose use is narrowed. With no holders, nobody may use it.
CREATE TABLE grants (
    grant_id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    kind TEXT NOT NULL,
    -- A name in lower case, so that an agent or a skill that is added again is still narrowed. For an account, its id.
    resource TEXT NOT NULL,
    connector_account_id TEXT REFERENCES connector_accounts ON DELETE CASCADE,
    UNIQUE (project_id, kind, resource)
) WITHOUT ROWID;
CREATE INDEX grants_by_connector_account ON grants (connector_account_id) WHERE connector_account_id IS NOT NULL;

CREATE TABLE grant_holders (
    grant_id TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    principal_id TEXT NOT NULL,
    PRIMARY KEY (grant_id, principal_id)
) WITHOUT ROWID;
CREATE INDEX grant_holders_by_principal ON grant_holders (principal_id);

CREATE VIEW named_grants AS
SELECT grant_id, grants.project_id, kind, resource, coalesce(slug || '/' || label, resource) AS name
FROM grants LEFT JOIN connector_accounts USING (connector_account_id) LEFT JOIN connectors USING (connector_id);

-- The one statement of what grants keep from a user. Give it a project and users.
CREATE VIEW withheld AS
SELECT narrowed.project_id, person.user_id, narrowed.kind, narrowed.resource
FROM grants AS narrowed CROSS JOIN users AS person
WHERE NOT EXISTS (SELECT 1 FROM grant_holders WHERE grant_id = narrowed.grant_id AND principal_id = person.user_id)
  AND NOT EXISTS (SELECT 1 FROM grant_holders JOIN group_members AS member ON member.group_id = principal_id
                  WHERE grant_id = narrowed.grant_id AND member.user_id = person.user_id);

CREATE TABLE session_shares (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    -- For all of the project, the project's id.
    principal_id TEXT NOT NULL,
    account_id TEXT NOT NULL,
    project_id TEXT NOT NULL,
    -- `read` or `write`, so that the greater is also the last by spelling.
    level TEXT NOT NULL,
    PRIMARY KEY (session_id, principal_id)
) WITHOUT ROWID;
CREATE INDEX session_shares_by_principal ON session_shares (principal_id, project_id, session_id);

-- The one statement of whom a share reaches. They also need their role on the project. Give it a user.
CREATE VIEW session_audience AS
SELECT session_id, project_id, level, principal_id AS user_id FROM session_shares
UNION ALL
SELECT session_id, project_id, level, member.user_id
FROM group_members AS member JOIN session_shares ON principal_id = member.group_id
UNION ALL
SELECT session_id, project_id, level, users.user_id FROM users CROSS JOIN session_shares WHERE principal_id = project_id;

-- Those besides its owner who have written to a family of sessions. It can do no more than each of them.
-- The root's `has_second_writer` outlasts these rows.
CREATE TABLE session_writers (
    root_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    user_id TEXT NOT NULL REFERENCES users,
    PRIMARY KEY (root_id, user_id)
) WITHOUT ROWID;
CREATE INDEX session_writers_by_user ON session_writers (user_id);

-- The person who sent a message. Null for one that a session sent, and for those from before.
ALTER TABLE session_entries ADD COLUMN author_id TEXT;
ALTER TABLE queued_messages ADD COLUMN author_id TEXT;
