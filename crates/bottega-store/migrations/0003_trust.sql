CREATE TABLE users (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    disabled_at BIGINT,
    UNIQUE (workspace_id, name)
);

ALTER TABLE api_keys ADD COLUMN user_id TEXT REFERENCES users (id);
ALTER TABLE api_keys ADD COLUMN purpose TEXT NOT NULL DEFAULT 'api';
ALTER TABLE api_keys ADD COLUMN expires_at BIGINT;
ALTER TABLE api_keys ADD COLUMN requests_per_minute BIGINT;

-- A shelf says who sees a thing. It is the identifier of a user, a workspace or the organization.
ALTER TABLE skills ADD COLUMN shelf TEXT NOT NULL DEFAULT '';
ALTER TABLE files ADD COLUMN shelf TEXT NOT NULL DEFAULT '';
ALTER TABLE containers ADD COLUMN shelf TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN shelf TEXT NOT NULL DEFAULT '';
UPDATE skills SET shelf = workspace_id;
UPDATE files SET shelf = workspace_id;
UPDATE containers SET shelf = workspace_id;
UPDATE sessions SET shelf = workspace_id;
DROP INDEX files_by_workspace;
DROP INDEX sessions_by_workspace;
CREATE INDEX skills_by_shelf ON skills (shelf, id);
CREATE INDEX files_by_shelf ON files (shelf, id);
CREATE INDEX sessions_by_shelf ON sessions (shelf, id);

CREATE TABLE skills_off (
    skill_id TEXT NOT NULL REFERENCES skills (id),
    user_id TEXT NOT NULL REFERENCES users (id),
    PRIMARY KEY (user_id, skill_id)
);

-- By digest, so that a verdict and a ruling hold at every door and for every copy.
CREATE TABLE scans (
    digest TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    rules TEXT NOT NULL,
    verdict TEXT NOT NULL,
    report TEXT NOT NULL,
    ruling TEXT,
    reason TEXT,
    is_barred BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX scans_barred ON scans (digest) WHERE is_barred = 1;
CREATE INDEX skill_versions_by_digest ON skill_versions (digest);

-- The first rises whenever anybody's catalog changes, and the second at each restore.
ALTER TABLE organizations ADD COLUMN catalog_generation BIGINT NOT NULL DEFAULT 0;
ALTER TABLE organizations ADD COLUMN restored_at BIGINT NOT NULL DEFAULT 0;

-- Set where a skill was offered, read or run.
ALTER TABLE activities ADD COLUMN skill_id TEXT;
ALTER TABLE activities ADD COLUMN digest TEXT;
