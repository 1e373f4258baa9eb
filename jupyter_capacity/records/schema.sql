-- Version 1. Times are seconds since the epoch.

CREATE TABLE decisions (
    "when" REAL NOT NULL,
    user TEXT,
    kernel_name TEXT NOT NULL,
    queue TEXT NOT NULL,
    partition TEXT,
    result TEXT NOT NULL,
    outcome TEXT NOT NULL,
    code TEXT NOT NULL,
    message TEXT NOT NULL,
    waited_seconds REAL NOT NULL,
    moment TEXT NOT NULL,
    account TEXT,
    fullest_percent REAL,
    id TEXT NOT NULL UNIQUE
);
CREATE INDEX decisions_by_time ON decisions ("when");
CREATE INDEX decisions_by_user ON decisions (user, "when");
CREATE INDEX refusals_by_place ON decisions (queue, partition, "when") WHERE result = 'refused';

CREATE TABLE places (
    slot INTEGER PRIMARY KEY,
    queue TEXT NOT NULL,
    partition TEXT NOT NULL,
    UNIQUE (queue, partition)
);

-- A row for each place would be 15 million a week at 500 queues. So `figures` has three bytes for
-- each slot from 1, in half percents: the queue's use, its fullest level's, and the threshold.
-- 255 is no figure.
CREATE TABLE samples (minute INTEGER PRIMARY KEY, figures BLOB NOT NULL);

-- The service's waits and reservations, as JSON, in order of arrival.
CREATE TABLE kept (kind TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (kind, key));

PRAGMA user_version = 1;
