-- Finds an account's few owners and admins among its many members.
CREATE INDEX account_members_by_role ON account_members (account_id, role);
