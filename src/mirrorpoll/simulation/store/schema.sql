-- Format 1. A change that older code cannot read needs a new number and a migration.
PRAGMA application_id = 1297108812; -- "MPOL"
PRAGMA user_version = 1;

CREATE TABLE run (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL -- JSON
);

CREATE TABLE conditions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    position INTEGER, -- NULL once the study no longer lists it
    settings TEXT NOT NULL, -- JSON, as are the next three
    wording TEXT NOT NULL,
    design TEXT NOT NULL,
    backend TEXT -- NULL until the model has been opened
);

CREATE TABLE respondents (
    id INTEGER PRIMARY KEY,
    condition INTEGER NOT NULL REFERENCES conditions,
    name TEXT NOT NULL,
    position INTEGER, -- NULL once the study no longer asks for this respondent
    number INTEGER NOT NULL,
    persona TEXT NOT NULL, -- the system message, or the request for a profile
    profile TEXT,
    system TEXT, -- the system message, where it holds a profile
    source TEXT,
    weight REAL,
    group_attribute TEXT,
    group_name TEXT,
    attributes TEXT NOT NULL, -- JSON
    finished INTEGER NOT NULL DEFAULT 0,
    UNIQUE (condition, name)
);

CREATE TABLE prompts (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL
);

-- One row for each request that a backend answered
CREATE TABLE replies (
    id INTEGER PRIMARY KEY,
    condition INTEGER NOT NULL REFERENCES conditions,
    digest BLOB, -- of the request, where an equal request would get an equal reply
    text TEXT NOT NULL,
    stop TEXT NOT NULL,
    probabilities TEXT, -- JSON, by label
    label_probability REAL,
    unlisted_probability REAL NOT NULL,
    reasoning TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    reasoning_tokens INTEGER NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX replies_by_digest ON replies (digest) WHERE digest IS NOT NULL;

CREATE TABLE attempts (
    respondent INTEGER NOT NULL REFERENCES respondents,
    question INTEGER NOT NULL, -- its place in the condition's wording, from 0
    serial INTEGER NOT NULL,
    shown TEXT NOT NULL, -- JSON: the choices' indices, in the order shown
    dropped INTEGER NOT NULL, -- oldest turns left out of the conversation
    seed INTEGER NOT NULL,
    prompt INTEGER NOT NULL REFERENCES prompts,
    reply INTEGER NOT NULL REFERENCES replies,
    status TEXT, -- as read on arrival; NULL when the context was full
    choice INTEGER,
    PRIMARY KEY (respondent, question, serial)
) WITHOUT ROWID;

-- What backends said about themselves: kinds `used` (JSON), `note` and `warning`
CREATE TABLE remarks (
    condition INTEGER NOT NULL REFERENCES conditions,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (condition, kind, text)
);
