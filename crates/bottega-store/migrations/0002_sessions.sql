CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id TEXT NOT NULL,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    archived_at BIGINT
);
CREATE INDEX agents_by_workspace ON agents (workspace_id, id);

CREATE TABLE agent_versions (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    definition TEXT NOT NULL,
    UNIQUE (agent_id, version)
);

CREATE TABLE environments (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id TEXT NOT NULL,
    definition TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    archived_at BIGINT
);
CREATE INDEX environments_by_workspace ON environments (workspace_id, id);

-- Copies of skill versions, which keep their blobs when the skill is deleted. A set is named by
-- what it holds, so sessions with the same skills share its rows.
CREATE TABLE skill_sets (
    id TEXT PRIMARY KEY
);

CREATE TABLE skill_set_members (
    set_id TEXT NOT NULL REFERENCES skill_sets (id),
    id TEXT NOT NULL,
    skill_id TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    digest TEXT NOT NULL,
    blob_id TEXT NOT NULL REFERENCES blobs (id),
    created_at BIGINT NOT NULL,
    PRIMARY KEY (set_id, id)
);
CREATE INDEX skill_set_members_by_blob ON skill_set_members (blob_id);

-- `status` and `progress` repeat what the events say, so that a list need not read them.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id TEXT NOT NULL,
    environment_id TEXT NOT NULL REFERENCES environments (id),
    agent_id TEXT NOT NULL REFERENCES agents (id),
    agent_version BIGINT NOT NULL,
    skill_set_id TEXT NOT NULL REFERENCES skill_sets (id),
    status TEXT NOT NULL,
    progress TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    archived_at BIGINT
);
CREATE INDEX sessions_by_workspace ON sessions (workspace_id, id);
CREATE INDEX sessions_by_agent ON sessions (agent_id, id);
CREATE INDEX sessions_by_environment ON sessions (environment_id);
CREATE INDEX sessions_by_skill_set ON sessions (skill_set_id);
CREATE INDEX sessions_by_status ON sessions (status);

-- Apart from the session's row, because this is large and that changes at every step.
CREATE TABLE session_setups (
    session_id TEXT PRIMARY KEY REFERENCES sessions (id),
    setup TEXT NOT NULL
);

-- `place` is the event's number in its session, padded so that it sorts. Two writers that think
-- they have the same session collide on it.
CREATE TABLE session_events (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    place TEXT NOT NULL,
    id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    audience BIGINT NOT NULL,
    kind TEXT NOT NULL,
    processed_at BIGINT,
    fields TEXT NOT NULL,
    notes TEXT NOT NULL,
    PRIMARY KEY (session_id, place)
);
