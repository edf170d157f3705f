-- The account whose admin registered it. Null for a client that described itself.
ALTER TABLE oauth_clients ADD COLUMN account_id TEXT REFERENCES accounts;
ALTER TABLE oauth_clients ADD COLUMN secret_hash BLOB;
CREATE INDEX oauth_clients_by_account ON oauth_clients (account_id) WHERE account_id IS NOT NULL;

-- For a client whose id is the URL of its metadata: that URL, and when to read it again.
ALTER TABLE oauth_clients ADD COLUMN document_url TEXT;
ALTER TABLE oauth_clients ADD COLUMN fresh_until BIGINT;
CREATE UNIQUE INDEX oauth_clients_by_document ON oauth_clients (document_url);

-- For the token of an app that an account registered: that account, which is all that it reaches.
ALTER TABLE credentials ADD COLUMN only_account_id TEXT;
