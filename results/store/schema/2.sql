-- Version 2 of the store. A history knows its commits and the machine's speed. A gate judges the
-- mean and other figures too, and may be stopped. Runs have what a comparison of hardware needs.

ALTER TABLE runs ADD COLUMN commit_subject TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN commit_date    TEXT NOT NULL DEFAULT ''; -- UTC, ISO 8601

ALTER TABLE results ADD COLUMN unqueued REAL; -- the median without the wait for a CPU, if known
ALTER TABLE results ADD COLUMN probe    REAL; -- the time of the machine's fixed probe beside its rounds

ALTER TABLE runs ADD COLUMN target TEXT NOT NULL DEFAULT ''; -- if it ran on each of its nodes
ALTER TABLE runs ADD COLUMN node   TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN price  REAL;                     -- unknown unless above 0

ALTER TABLE backends ADD COLUMN is_gpu INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backends ADD COLUMN memory REAL; -- a GPU's bytes; unknown unless above 0

ALTER TABLE results ADD COLUMN work            TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN precision       TEXT NOT NULL DEFAULT '';   -- that of the peak
ALTER TABLE results ADD COLUMN held            INTEGER NOT NULL DEFAULT 0; -- launches are left out
ALTER TABLE results ADD COLUMN launched_median REAL;                       -- if held: with them
ALTER TABLE results ADD COLUMN launched_low    REAL;
ALTER TABLE results ADD COLUMN launched_high   REAL;

DROP VIEW timings;
CREATE VIEW timings AS
SELECT r.run_id AS run, runs.started, runs.label, runs.machine, runs.commit_id,
       r.suite, r.case_name, r.workload, r.params, b.name AS backend, r.kernel, r.emulated,
       r.median, r.low, r.high, r.median / r.items AS per_item,
       r.cold_median, r.cold_low, r.cold_high, r.limit_fraction,
       (SELECT count(*) FROM rounds WHERE result_id = r.id) AS rounds,
       (SELECT CASE WHEN base.held = r.held THEN base.median / r.median
                    WHEN base.held THEN base.launched_median / r.median
                    ELSE base.median / r.launched_median END
        FROM results AS base
        WHERE base.backend_id = (SELECT min(id) FROM backends
                                 WHERE run_id = r.run_id AND baseline AND absent = '')
          AND base.case_name = r.case_name AND base.suite = r.suite
          AND NOT base.emulated AND NOT r.emulated) AS speedup,
       r.work, r.held, r.launched_median
FROM results AS r JOIN backends AS b ON b.id = r.backend_id JOIN runs ON runs.id = r.run_id
WHERE r.median IS NOT NULL OR r.cold_median IS NOT NULL;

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
