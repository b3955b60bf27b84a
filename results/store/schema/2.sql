-- Version 2 of the store. A history knows its commits and the machine's speed. A gate judges the
-- mean and other figures too, and may be stopped.

ALTER TABLE runs ADD COLUMN commit_subject TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN commit_date    TEXT NOT NULL DEFAULT ''; -- UTC, ISO 8601

ALTER TABLE results ADD COLUMN unqueued REAL; -- the median without the wait for a CPU, if known
ALTER TABLE results ADD COLUMN probe    REAL; -- the time of the machine's fixed probe beside its rounds

ALTER TABLE gates ADD COLUMN remarks      TEXT NOT NULL DEFAULT '[]'; -- JSON array
ALTER TABLE gates ADD COLUMN stopped      TEXT NOT NULL DEFAULT '';   -- why it did not finish, or ''
ALTER TABLE gates ADD COLUMN inconclusive TEXT NOT NULL DEFAULT '';   -- pass, fail, lean or ''

-- Version 1 kept only the outcome of --inconclusive.
UPDATE gates SET inconclusive = verdict
WHERE verdict <> 'inconclusive'
  AND EXISTS (SELECT 1 FROM gate_cases c
              WHERE gate_id = gates.id AND c.verdict = 'inconclusive' AND NOT accepted)
  AND NOT EXISTS (SELECT 1 FROM gate_cases c
                  WHERE gate_id = gates.id AND NOT accepted
                    AND (c.verdict IN ('slower', 'failed') OR c.verdict = 'wrong' AND NOT already));

ALTER TABLE gate_cases ADD COLUMN time_verdict      TEXT NOT NULL DEFAULT '';
ALTER TABLE gate_cases ADD COLUMN moved             TEXT NOT NULL DEFAULT '';
ALTER TABLE gate_cases ADD COLUMN mean_ratio        REAL;
ALTER TABLE gate_cases ADD COLUMN base_mean_seconds REAL;
ALTER TABLE gate_cases ADD COLUMN head_mean_seconds REAL;
ALTER TABLE gate_cases ADD COLUMN missed_stall_rate REAL; -- a share of processes
ALTER TABLE gate_cases ADD COLUMN most_calls        INTEGER NOT NULL DEFAULT 0;
ALTER TABLE gate_cases ADD COLUMN figures           TEXT NOT NULL DEFAULT '{}'; -- JSON object
ALTER TABLE gate_cases ADD COLUMN few_pairs         INTEGER NOT NULL DEFAULT 0;
ALTER TABLE gate_cases ADD COLUMN leans_slower      INTEGER NOT NULL DEFAULT 0;
ALTER TABLE gate_cases ADD COLUMN unproven          INTEGER NOT NULL DEFAULT 0;
ALTER TABLE gate_cases ADD COLUMN loosened          INTEGER NOT NULL DEFAULT 0;
ALTER TABLE gate_cases ADD COLUMN retired           INTEGER NOT NULL DEFAULT 0;
ALTER TABLE gate_cases ADD COLUMN profile           TEXT NOT NULL DEFAULT '[]'; -- JSON array
ALTER TABLE gate_cases ADD COLUMN stacks            TEXT NOT NULL DEFAULT '[]'; -- JSON array
ALTER TABLE gate_cases ADD COLUMN profile_note      TEXT NOT NULL DEFAULT '';
ALTER TABLE gate_cases ADD COLUMN next_step         TEXT NOT NULL DEFAULT '';

-- A gate of version 1 that failed with nothing but fixed cases had compared nothing.
UPDATE gate_cases SET unproven = 1
WHERE fixed AND NOT accepted AND reason LIKE 'fixed; failed%'
  AND NOT EXISTS (SELECT 1 FROM gate_cases c
                  WHERE c.gate_id = gate_cases.gate_id AND c.verdict NOT IN ('added', 'removed'));
