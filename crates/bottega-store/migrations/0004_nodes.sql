-- A running server. Its row is its lease, which ends at `expires_at` by the database's clock.
CREATE TABLE nodes (
    id TEXT PRIMARY KEY,
    proof TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- The one node that may work on a session or a container. A hold goes with its node's lease.
CREATE TABLE holds (
    id TEXT PRIMARY KEY,
    node_id TEXT NOT NULL REFERENCES nodes (id) ON DELETE CASCADE,
    busy TEXT NOT NULL
);
CREATE INDEX holds_by_node ON holds (node_id);

-- The folders of a session or a container, as layers that are unpacked in the order of `place`.
CREATE TABLE checkpoint_layers (
    subject_id TEXT NOT NULL,
    place BIGINT NOT NULL,
    blob_id TEXT NOT NULL REFERENCES blobs (id),
    PRIMARY KEY (subject_id, place)
);
CREATE INDEX checkpoint_layers_by_blob ON checkpoint_layers (blob_id);

-- One row, whose text the blob store has too.
CREATE TABLE blob_marks (
    id TEXT PRIMARY KEY
);
