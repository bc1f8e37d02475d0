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

-- The repository that it would be shared as, if shared_projects did not exclude it by one of its names here.
ALTER TABLE projects ADD COLUMN withheld TEXT NOT NULL DEFAULT '';
-- The folders whose marker files name a project, which its key does not tell.
CREATE TABLE marked_folders (
    project_id INTEGER NOT NULL REFERENCES projects,
    path       TEXT NOT NULL,
    PRIMARY KEY (project_id, path)
) STRICT, WITHOUT ROWID;
INSERT OR IGNORE INTO marked_folders SELECT p.id, s.checkout FROM sessions s JOIN agents a ON a.id = s.agent_id JOIN projects p ON p.id = a.project_id
    WHERE a.machine = '' AND s.checkout GLOB '/*' AND p.key NOT GLOB '/*';

-- Whether an imported record is a message or a claim.
ALTER TABLE imported ADD COLUMN kind TEXT NOT NULL DEFAULT 'message';
UPDATE imported SET kind = 'claim', id = -id WHERE id < 0;
