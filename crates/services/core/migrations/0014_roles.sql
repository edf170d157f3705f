-- A user that is no person. Its row in `users` outlives it, since sessions and commits name it.
CREATE TABLE service_accounts (
    user_id TEXT PRIMARY KEY REFERENCES users,
    account_id TEXT NOT NULL REFERENCES accounts,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (account_id, name)
) WITHOUT ROWID;

CREATE TABLE roles (
    role_id TEXT PRIMARY KEY,
    -- Null for a built-in role.
    account_id TEXT REFERENCES accounts,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    -- The highest built-in project role that it contains. Null if it gives nothing on projects.
    project_role TEXT,
    UNIQUE (account_id, name)
) WITHOUT ROWID;

INSERT INTO roles (role_id, name, description, project_role) VALUES
    ('account.member', 'member', '', NULL),
    ('account.admin', 'admin', '', 'manager'),
    ('account.owner', 'owner', '', 'manager'),
    ('project.viewer', 'viewer', '', 'viewer'),
    ('project.member', 'member', '', 'member'),
    ('project.manager', 'manager', '', 'manager');

-- The server writes those of the built-in roles when it starts.
CREATE TABLE role_permissions (
    role_id TEXT NOT NULL REFERENCES roles ON DELETE CASCADE,
    permission TEXT NOT NULL,
    PRIMARY KEY (role_id, permission)
) WITHOUT ROWID;

-- Every role but the one that a person has as a member of the account.
CREATE TABLE role_assignments (
    principal_id TEXT NOT NULL,
    account_id TEXT NOT NULL REFERENCES accounts,
    -- Null for a role on the account, which holds on all of its projects too.
    project_id TEXT REFERENCES projects ON DELETE CASCADE,
    role_id TEXT NOT NULL REFERENCES roles ON DELETE CASCADE,
    -- The row is deleted before any request is admitted after this time, so no statement needs to compare it.
    expires_at BIGINT
);
CREATE UNIQUE INDEX role_assignments_by_principal ON role_assignments (principal_id, project_id, account_id, role_id);
CREATE INDEX role_assignments_by_place ON role_assignments (project_id, account_id);
CREATE INDEX role_assignments_by_role ON role_assignments (role_id);
CREATE INDEX role_assignments_by_expiry ON role_assignments (expires_at) WHERE expires_at IS NOT NULL;

INSERT INTO role_assignments (principal_id, account_id, project_id, role_id)
SELECT member.user_id, member.account_id, project.project_id, 'project.' || granted.role
FROM project_members AS granted
JOIN projects AS project ON project.project_id = granted.project_id
JOIN account_members AS member ON member.account_id = project.account_id AND member.user_id = granted.user_id;

DROP VIEW project_access;
DROP TABLE project_members;

-- In these views nothing is grouped, and the arms of a union have the same types, so that both engines take a
-- statement's conditions down to the indexes. CROSS JOIN has SQLite start from the user, not from all of a project's roles.

CREATE VIEW principals AS
SELECT member.account_id, member.user_id AS principal_id, CAST('user' AS text) AS kind, users.email AS name,
       users.email AS folded_name
FROM account_members AS member JOIN users ON users.user_id = member.user_id
UNION ALL
SELECT account_id, group_id, CAST('group' AS text), CAST('group:' || name AS text), folded_name FROM groups
UNION ALL
SELECT account_id, user_id, CAST('service_account' AS text), CAST('service:' || name AS text), name
FROM service_accounts;

CREATE VIEW user_principals AS
SELECT user_id, user_id AS principal_id FROM users
UNION ALL
SELECT user_id, group_id FROM group_members;

-- The one statement of who holds which role. Checks and lists both read it, so they cannot disagree.
-- A group's id serves as a user's here: it holds its own roles.
CREATE VIEW held_roles AS
SELECT user_id, user_id AS principal_id, account_id, CAST(NULL AS text) AS project_id,
       CAST('account.' || role AS text) AS role_id, CAST(NULL AS BIGINT) AS expires_at
FROM account_members
UNION ALL
SELECT principal_id, principal_id, account_id, project_id, role_id, expires_at FROM role_assignments
UNION ALL
SELECT member.user_id, given.principal_id, given.account_id, given.project_id, given.role_id, given.expires_at
FROM group_members AS member CROSS JOIN role_assignments AS given WHERE given.principal_id = member.group_id;

CREATE VIEW account_permissions AS
SELECT held.user_id, held.account_id, allowed.permission
FROM held_roles AS held CROSS JOIN role_permissions AS allowed
WHERE held.project_id IS NULL AND allowed.role_id = held.role_id;

-- A row for each role that a user holds on a project, be it given there or on the account.
CREATE VIEW project_roles AS
SELECT held.user_id, project.project_id, project.account_id, project.name, project.deleted_at, held.role_id,
       roles.project_role
FROM held_roles AS held CROSS JOIN roles CROSS JOIN projects AS project
WHERE held.project_id IS NULL AND roles.role_id = held.role_id AND roles.project_role IS NOT NULL
  AND project.account_id = held.account_id
UNION ALL
SELECT held.user_id, project.project_id, project.account_id, project.name, project.deleted_at, held.role_id,
       roles.project_role
FROM held_roles AS held CROSS JOIN roles CROSS JOIN projects AS project
WHERE roles.role_id = held.role_id AND roles.project_role IS NOT NULL AND project.project_id = held.project_id;

CREATE VIEW project_permissions AS
SELECT held.user_id, held.project_id, held.account_id, held.deleted_at, held.project_role, allowed.permission
FROM project_roles AS held CROSS JOIN role_permissions AS allowed WHERE allowed.role_id = held.role_id;
