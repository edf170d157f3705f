CREATE TABLE projects (
    project_id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts,
    name TEXT NOT NULL,
    default_branch TEXT NOT NULL,
    -- The truth of where the default branch stands. The repository's ref follows it.
    main_commit TEXT NOT NULL,
    protect_main BOOLEAN NOT NULL,
    default_model TEXT,
    upstream_url TEXT,
    -- Sealed `user:password`.
    upstream_login BLOB,
    -- Goes up whenever a secret changes.
    secrets_revision BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    deleted_at BIGINT
) WITHOUT ROWID;
CREATE INDEX projects_by_account ON projects (account_id, name, deleted_at);

CREATE TABLE project_members (
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user_id TEXT NOT NULL REFERENCES users,
    role TEXT NOT NULL,
    PRIMARY KEY (project_id, user_id)
) WITHOUT ROWID;

-- The one statement of who has which role on a project. Checks and lists both read it, so they cannot disagree.
CREATE VIEW project_access AS
SELECT member.user_id, project.project_id, project.account_id, project.name, project.deleted_at,
       CASE WHEN member.role = 'member' THEN granted.role ELSE 'manager' END AS role
FROM account_members AS member
JOIN projects AS project ON project.account_id = member.account_id
LEFT JOIN project_members AS granted ON granted.project_id = project.project_id AND granted.user_id = member.user_id
WHERE member.role <> 'member' OR granted.role IS NOT NULL;

CREATE TABLE secrets (
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    name TEXT NOT NULL,
    sealed BLOB NOT NULL,
    updated_by TEXT NOT NULL REFERENCES users,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (project_id, name)
);

-- Values that were replaced or unset, kept only to be masked. `revision` is the project's `secrets_revision` then.
CREATE TABLE old_secrets (
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    name TEXT NOT NULL,
    sealed BLOB NOT NULL,
    PRIMARY KEY (project_id, revision, name)
);
