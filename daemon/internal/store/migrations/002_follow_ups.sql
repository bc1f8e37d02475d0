-- Set once any of its mail was kept out of Slack at the sender's wish. Mail that
-- came from Slack is marked only so that it is not posted twice.
ALTER TABLE threads ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
UPDATE threads SET private = 1 WHERE id IN (SELECT thread_id FROM messages WHERE no_slack AND via != 'slack');

-- What the sender was told to expect, until it has been told otherwise.
ALTER TABLE deliveries ADD COLUMN outlook TEXT NOT NULL DEFAULT '';
-- The recipient's own message that this one crossed with.
ALTER TABLE deliveries ADD COLUMN crossed INTEGER NOT NULL DEFAULT 0;

-- The rounds of mail since the person last attended to the agent, the last
-- message and time that they cover, and whether they have run out.
ALTER TABLE agents ADD COLUMN rounds INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN round_message INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN round_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN stopped INTEGER NOT NULL DEFAULT 0;
UPDATE agents SET rounds = s.wakes, stopped = s.stopped, round_at = seen_at FROM sessions s WHERE s.agent_id = agents.id AND s.wakes > 0;
CREATE INDEX agents_stopped ON agents (id) WHERE stopped;
ALTER TABLE sessions DROP COLUMN wakes;
ALTER TABLE sessions DROP COLUMN stopped;

-- The mail that puts a request to the holder, and how long it has from being told, in nanoseconds.
ALTER TABLE transfers ADD COLUMN message_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE transfers ADD COLUMN timeout INTEGER NOT NULL DEFAULT 0;
UPDATE transfers SET timeout = (deadline_at - created_at) * 1000000, message_id = coalesce((SELECT id FROM messages m
    WHERE sender_key = 'postmaster' AND m.created_at = transfers.created_at AND body LIKE '%, in request ' || transfers.id || '. %'), 0);

-- Whether nobody can see the session: it is a one-shot run, or is off screen.
ALTER TABLE sessions ADD COLUMN unattended INTEGER NOT NULL DEFAULT 0;
-- Why the session cannot go on without the person, and since when.
ALTER TABLE sessions ADD COLUMN stuck TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN stuck_at INTEGER NOT NULL DEFAULT 0;

-- The repository that it would be shared as, if shared_projects did not exclude it by one of its names here.
ALTER TABLE projects ADD COLUMN withheld TEXT NOT NULL DEFAULT '';
-- What callers have last seen in its folder: its remote or the name in its marker, and its other names, a line each.
ALTER TABLE projects ADD COLUMN remote TEXT NOT NULL DEFAULT '';
ALTER TABLE projects ADD COLUMN names TEXT NOT NULL DEFAULT '';
UPDATE projects SET remote = repository;
-- Its repository's folder, once a working tree has been seen that may not be able to find the others.
ALTER TABLE projects ADD COLUMN git_dir TEXT NOT NULL DEFAULT '';
-- The folders that belong to a project although its key does not tell: by a marker file, or by their git directory.
CREATE TABLE marked_folders (
    project_id INTEGER NOT NULL REFERENCES projects,
    path       TEXT NOT NULL,
    names      TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (project_id, path)
) STRICT, WITHOUT ROWID;
INSERT OR IGNORE INTO marked_folders (project_id, path) SELECT p.id, s.checkout FROM sessions s JOIN agents a ON a.id = s.agent_id JOIN projects p ON p.id = a.project_id
    WHERE a.machine = '' AND s.checkout GLOB '/*' AND p.key NOT GLOB '/*';

-- Whether an imported record is a message or a claim.
ALTER TABLE imported ADD COLUMN kind TEXT NOT NULL DEFAULT 'message';
UPDATE imported SET kind = 'claim', id = -id WHERE id < 0;

-- Whoever has changed a file. An agent has one row, and one more for each subagent.
CREATE TABLE authors (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id INTEGER REFERENCES agents ON DELETE SET NULL,
    name     TEXT NOT NULL, -- for when the agent is gone
    -- The harness's id for a subagent, until it ends, and its number among its parent's.
    subagent TEXT NOT NULL DEFAULT '',
    number   INTEGER NOT NULL DEFAULT 0,
    seen_at  INTEGER NOT NULL DEFAULT 0,
    touched  TEXT NOT NULL DEFAULT '[]' -- JSON of the files that it last changed
) STRICT;
CREATE INDEX authors_by_agent ON authors (agent_id, subagent);
CREATE INDEX authors_running ON authors (id) WHERE subagent != '';
INSERT INTO authors (id, agent_id, name) VALUES (1, 1, 'Overseer');

-- The calls of our own tools and commands that a hook has seen a subagent begin.
CREATE TABLE subagent_calls (
    id         TEXT NOT NULL,
    author_id  INTEGER NOT NULL REFERENCES authors ON DELETE CASCADE,
    shell      INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (id, author_id)
) STRICT, WITHOUT ROWID;
ALTER TABLE claims ADD COLUMN subagent_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE warnings ADD COLUMN subagent_id INTEGER NOT NULL DEFAULT 0;
-- Set on news of lost work, which is worth a wake.
ALTER TABLE warnings ADD COLUMN loss INTEGER NOT NULL DEFAULT 0;
-- Set on news of the branch, which must be heard before a commit.
ALTER TABLE warnings ADD COLUMN of_branch INTEGER NOT NULL DEFAULT 0;

CREATE TABLE checkouts (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    path     TEXT NOT NULL,
    host     TEXT NOT NULL, -- empty on this machine
    project  TEXT NOT NULL, -- its key, since the record outlasts a restore
    revision INTEGER NOT NULL DEFAULT 0,
    scan     TEXT NOT NULL DEFAULT '{}', -- JSON of the last complete one
    refs     TEXT NOT NULL DEFAULT '{}', -- JSON
    compared TEXT NOT NULL DEFAULT '', -- the commits at which its conflicts were last all worked out
    seen_at  INTEGER NOT NULL,
    UNIQUE (path, host)
) STRICT;
CREATE INDEX checkouts_by_project ON checkouts (project);

-- The commits and stashes that agents have made.
CREATE TABLE objects (
    project    TEXT NOT NULL,
    id         TEXT NOT NULL,
    author     TEXT NOT NULL, -- as changes.author
    gone       INTEGER NOT NULL DEFAULT 0, -- set once no branch here has it
    created_at INTEGER NOT NULL,
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;

-- A file that two sides could not merge. Each side is a checkout's path or a branch, and the lesser is first.
CREATE TABLE conflicts (
    host       TEXT NOT NULL,
    first      TEXT NOT NULL,
    second     TEXT NOT NULL,
    path       TEXT NOT NULL,
    project    TEXT NOT NULL,
    facts      TEXT NOT NULL, -- JSON
    created_at INTEGER NOT NULL,
    PRIMARY KEY (host, first, second, path)
) STRICT, WITHOUT ROWID;

-- Files that hold uncommitted work or have lost some, and those about to be edited.
CREATE TABLE files (
    checkout_id INTEGER NOT NULL REFERENCES checkouts ON DELETE CASCADE,
    path        TEXT NOT NULL,
    state       TEXT NOT NULL, -- JSON
    head        TEXT NOT NULL,
    stamp       TEXT NOT NULL,
    dirty_at    INTEGER NOT NULL,
    PRIMARY KEY (checkout_id, path)
) STRICT, WITHOUT ROWID;

-- Tool calls that may have changed files which nobody has looked at since.
CREATE TABLE calls (
    checkout_id INTEGER NOT NULL REFERENCES checkouts ON DELETE CASCADE,
    author_id   INTEGER NOT NULL REFERENCES authors ON DELETE CASCADE,
    id          TEXT NOT NULL,
    facts       TEXT NOT NULL, -- JSON
    -- When it can last have changed anything, by its machine's clock, or 0 while it runs.
    ends_at     INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    PRIMARY KEY (checkout_id, author_id, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE changes (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    checkout_id INTEGER NOT NULL REFERENCES checkouts ON DELETE CASCADE,
    path        TEXT NOT NULL,
    author      TEXT NOT NULL, -- authors' ids, with commas
    added       INTEGER NOT NULL,
    removed     INTEGER NOT NULL,
    before      TEXT NOT NULL, -- JSON
    after       TEXT NOT NULL, -- JSON
    state       TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX changes_by_file ON changes (checkout_id, path, state);

CREATE TABLE losses (
    change_id   INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    checkout_id INTEGER NOT NULL REFERENCES checkouts ON DELETE CASCADE,
    owner       TEXT NOT NULL, -- as changes.author
    added       INTEGER NOT NULL,
    removed     INTEGER NOT NULL,
    state       TEXT NOT NULL,
    told        INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (change_id, owner)
) STRICT, WITHOUT ROWID;
CREATE INDEX losses_open ON losses (checkout_id) WHERE state = 'lost';

-- When old copies were last deleted, and the size of those made since.
ALTER TABLE upkeep ADD COLUMN copies_tidied_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE upkeep ADD COLUMN copied INTEGER NOT NULL DEFAULT 0;

-- Each edit on record becomes a call, by which the first scan gives the file to its agent.
INSERT INTO authors (agent_id, name) SELECT id, name FROM agents WHERE id IN (SELECT agent_id FROM traces);
INSERT INTO checkouts (path, host, project, seen_at) SELECT t.checkout, '', min(p.key), max(t.edited_at)
    FROM traces t JOIN agents a ON a.id = t.agent_id JOIN projects p ON p.id = a.project_id GROUP BY t.checkout;
INSERT INTO calls SELECT k.id, w.id, 'edit ' || t.id,
        json_object('id', 'edit ' || t.id, 'edit', json('true'), 'targets', json_array(t.path), 'scanned', json('true'),
            'closed', strftime('%Y-%m-%dT%H:%M:%fZ', (t.edited_at + 660000) / 1000.0, 'unixepoch')),
        t.edited_at, t.edited_at
    FROM traces t JOIN checkouts k ON k.path = t.checkout JOIN authors w ON w.agent_id = t.agent_id;
DROP TABLE traces;
DELETE FROM cautions WHERE about GLOB 'trace *' OR about GLOB 'sweep *';

-- Set on mail that is known to be the person's own.
ALTER TABLE messages ADD COLUMN from_user INTEGER NOT NULL DEFAULT 0;
-- The agent that has taken this one's work over, and gets its mail.
ALTER TABLE agents ADD COLUMN heir_id INTEGER NOT NULL DEFAULT 0;
-- Set while the model has lost its context, and has yet to be reminded.
ALTER TABLE sessions ADD COLUMN forgot INTEGER NOT NULL DEFAULT 0;
-- Set on a claim whose paths and keys its owner did not itself write.
ALTER TABLE claims ADD COLUMN inherited INTEGER NOT NULL DEFAULT 0;
CREATE INDEX claims_done ON claims (project_id) WHERE ended_how = 'done';

-- Where each checkout was last seen, by what the file system knows it as.
CREATE TABLE folders (
    identity TEXT PRIMARY KEY,
    path     TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The path that the waiter was turned away from.
ALTER TABLE claim_waiters ADD COLUMN wanted TEXT NOT NULL DEFAULT '';

-- The search index also has the names of senders and attachments, and so keeps no link to one table.
-- spaced() is a function of ours, which sets apart the characters of scripts that have no spaces.
DROP TRIGGER messages_unindexed;
DROP TABLE messages_text;
CREATE VIRTUAL TABLE messages_text USING fts5 (
    subject, body, names, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
);
CREATE TRIGGER messages_unindexed AFTER DELETE ON messages WHEN old.id IN (SELECT id FROM messages_text_docsize) BEGIN
    DELETE FROM messages_text WHERE rowid = old.id;
END;
INSERT INTO messages_text (rowid, subject, body, names)
    SELECT id, spaced(subject), spaced(body), spaced(concat_ws(' ', char(57344),
        iif(sender_id IS NULL, substr(sender_key, 2), (SELECT name FROM agents WHERE id = sender_id AND name != 'agent-mail')),
        (SELECT group_concat(name, ' ') FROM attachments WHERE message_id = messages.id)))
    FROM messages;

-- Which differences in a name the checkout's volume overlooks. A prefix is folded whatever the volume.
ALTER TABLE claim_paths ADD COLUMN folding TEXT NOT NULL DEFAULT '';
UPDATE claim_paths SET prefix = folded(prefix) WHERE prefix != folded(prefix);

-- Each index that starts with an agent costs a send one more page, so as few as can be cover new mail.
DROP INDEX messages_by_sender;
DROP INDEX messages_by_sender_id;
CREATE INDEX messages_by_sender ON messages (sender_id, created_at);
CREATE INDEX messages_by_label ON messages (sender_key, created_at) WHERE sender_id IS NULL;
DROP INDEX deliveries_unread;
CREATE INDEX deliveries_fetched ON deliveries (agent_id, message_id) WHERE disposition = 'accepted' AND read_at = 0 AND fetched_at > 0;
CREATE INDEX deliveries_to_person ON deliveries (message_id) WHERE agent_id = 1 AND disposition = 'accepted' AND read_at = 0;
DROP INDEX deliveries_unannounced;
DROP INDEX deliveries_rousing;
CREATE INDEX deliveries_untold ON deliveries (agent_id, rouses, notified_at) WHERE disposition = 'accepted' AND read_at = 0 AND fetched_at = 0;
