CREATE TABLE jobs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    kind       TEXT NOT NULL,
    payload    BLOB NOT NULL,
    name       TEXT,
    priority   INTEGER NOT NULL DEFAULT 0 CHECK (priority BETWEEN -2147483648 AND 2147483647),
    stored_at  INTEGER NOT NULL CHECK (stored_at >= 0),
    not_before INTEGER NOT NULL DEFAULT 0,
    attempts   INTEGER NOT NULL DEFAULT 0 CHECK (attempts BETWEEN 0 AND 4294967295),
    error      TEXT,
    claimed_by INTEGER,
    orphaned   INTEGER NOT NULL DEFAULT 0,
    set_aside  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX waiting ON jobs (id, not_before) WHERE claimed_by IS NULL AND NOT set_aside;
CREATE INDEX claimed ON jobs (claimed_by) WHERE claimed_by IS NOT NULL;
CREATE INDEX aside ON jobs (id) WHERE set_aside;
