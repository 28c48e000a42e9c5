-- Times are microseconds since 1970. Identifiers sort in order of creation, so lists order by them.

CREATE TABLE organizations (
    id TEXT PRIMARY KEY,
    stored_bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    organization_id TEXT NOT NULL REFERENCES organizations (id),
    name TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id TEXT NOT NULL,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    is_bootstrap BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);

-- Whatever needs a blob refers to its row, so the database itself keeps it from being deleted.
CREATE TABLE blobs (
    id TEXT PRIMARY KEY,
    organization_id TEXT NOT NULL REFERENCES organizations (id),
    size BIGINT NOT NULL
);

CREATE TABLE skills (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id TEXT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    latest_version_id TEXT,
    latest_version_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX skills_by_workspace ON skills (workspace_id, id);
CREATE INDEX skills_by_label ON skills (workspace_id, label);

CREATE TABLE skill_versions (
    id TEXT PRIMARY KEY,
    skill_id TEXT NOT NULL REFERENCES skills (id),
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    digest TEXT NOT NULL,
    blob_id TEXT NOT NULL REFERENCES blobs (id),
    created_at BIGINT NOT NULL
);
CREATE INDEX skill_versions_by_skill ON skill_versions (skill_id, id);
CREATE INDEX skill_versions_by_blob ON skill_versions (blob_id);

CREATE TABLE files (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id TEXT NOT NULL,
    filename TEXT NOT NULL,
    mime_type TEXT NOT NULL,
    size BIGINT NOT NULL,
    -- Null once the content has expired.
    blob_id TEXT REFERENCES blobs (id),
    downloadable BIGINT NOT NULL,
    session_id TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE INDEX files_by_workspace ON files (workspace_id, id);
CREATE INDEX files_by_blob ON files (blob_id);
CREATE INDEX files_by_session ON files (session_id, id) WHERE session_id IS NOT NULL;
CREATE INDEX files_by_expiry ON files (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE containers (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id TEXT NOT NULL,
    contents TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX containers_by_expiry ON containers (expires_at);

CREATE TABLE activities (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    kind TEXT NOT NULL,
    actor_id TEXT NOT NULL,
    ip_address TEXT,
    user_agent TEXT,
    details TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
