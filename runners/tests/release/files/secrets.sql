PRAGMA application_id = 1416776814;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE backends (
  id         INTEGER PRIMARY KEY,
  run_id     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  name       TEXT NOT NULL,
  device     TEXT NOT NULL,
  absent     TEXT NOT NULL, -- why it did not run, or ''
  baseline   INTEGER NOT NULL,
  emulated   INTEGER NOT NULL,
  properties TEXT NOT NULL  -- JSON object
);
INSERT INTO "backends" VALUES(1,1,'none','','',0,0,'{}');
INSERT INTO "backends" VALUES(2,2,'none','','',0,0,'{}');
CREATE TABLE gate_cases (
  gate_id       INTEGER NOT NULL REFERENCES gates ON DELETE CASCADE,
  suite         TEXT NOT NULL,
  case_name     TEXT NOT NULL,
  backend       TEXT NOT NULL,
  verdict       TEXT NOT NULL,
  ratio         REAL, -- head's time over base's, with its interval
  low           REAL,
  high          REAL,
  reason        TEXT NOT NULL,
  note          TEXT NOT NULL,
  threshold     REAL,
  base_seconds  REAL,
  head_seconds  REAL,
  pairs         INTEGER NOT NULL,
  spread        REAL,
  budget_needed REAL,
  memory_ratio  REAL,
  memory_low    REAL,
  memory_high   REAL,
  base_bytes    REAL,
  head_bytes    REAL,
  already       INTEGER NOT NULL,
  fixed         INTEGER NOT NULL,
  bits_changed  INTEGER NOT NULL,
  error_grew    INTEGER NOT NULL,
  memory_grew   INTEGER NOT NULL,
  accepted      INTEGER NOT NULL
);
CREATE TABLE gate_sides (
  gate_id   INTEGER NOT NULL REFERENCES gates ON DELETE CASCADE,
  is_head   INTEGER NOT NULL,
  run_id    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  name      TEXT NOT NULL,
  code_hash TEXT NOT NULL,
  variables TEXT NOT NULL, -- JSON object
  PRIMARY KEY (gate_id, is_head)
);
CREATE TABLE gates (
  id       INTEGER PRIMARY KEY AUTOINCREMENT,
  verdict  TEXT NOT NULL, -- pass, fail or inconclusive
  seconds  REAL,
  budget   REAL,
  warnings TEXT NOT NULL  -- JSON array
);
CREATE TABLE results (
  id             INTEGER PRIMARY KEY,
  run_id         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position       INTEGER NOT NULL,
  backend_id     INTEGER NOT NULL REFERENCES backends ON DELETE CASCADE,
  suite          TEXT NOT NULL,
  case_name      TEXT NOT NULL,
  workload       TEXT NOT NULL,
  params         TEXT NOT NULL, -- JSON object
  axis           TEXT NOT NULL,
  item           TEXT NOT NULL,
  items          REAL,
  kernel         TEXT NOT NULL,
  status         TEXT NOT NULL, -- ok, wrong, skipped or failed
  reason         TEXT NOT NULL,
  known_wrong    TEXT NOT NULL,
  note           TEXT NOT NULL,
  emulated       INTEGER NOT NULL,
  input_hash     TEXT NOT NULL,
  output_hash    TEXT NOT NULL,
  numerics       TEXT NOT NULL, -- JSON object
  tolerances     TEXT NOT NULL, -- JSON object
  bytes          REAL,
  flops          REAL,
  bandwidth      REAL,
  peak           REAL,
  median         REAL,          -- across rounds, with its 95% interval
  low            REAL,
  high           REAL,
  cold_median    REAL,
  cold_low       REAL,
  cold_high      REAL,
  limit_fraction REAL,
  CHECK (status = 'ok' OR (median IS NULL AND cold_median IS NULL))
);
INSERT INTO "results" VALUES(1,1,1,1,'secrets','fails','command','{"run":"sh -c echo \"refused $0\"; exit 1 FAKEold1","prepare":"","env":"","status":0,"same_output":false,"results":"","threads":1}','','',0.0,'','failed','''sh'' exited with status 1','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(2,1,0,1,'secrets','command/env=API_TOKEN=FAKEold1 DB_PASSWORD=FAKE two FAKE/run=true FAKEold1','command','{"run":"true FAKEold1","prepare":"","env":"API_TOKEN=FAKEold1 DB_PASSWORD=FAKE two FAKE","status":0,"same_output":false,"results":"","threads":1}','','',0.0,'','ok','','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,5.34183000127086415886e-04,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(3,2,1,2,'secrets','fails','command','{"run":"sh -c echo \"refused $0\"; exit 1 FAKE/old/two=2","prepare":"","env":"","status":0,"same_output":false,"results":"","threads":1}','','',0.0,'','failed','''sh'' exited with status 1','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(4,2,0,2,'secrets','command/env=API_TOKEN=FAKE/old/two=2 DB_PASSWORD=FAKE two FAKE/run=true FAKE/old/two=2','command','{"run":"true FAKE/old/two=2","prepare":"","env":"API_TOKEN=FAKE/old/two=2 DB_PASSWORD=FAKE two FAKE","status":0,"same_output":false,"results":"","threads":1}','','',0.0,'','ok','','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,0.000578488999963156,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE rounds (
  result_id   INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
  round       INTEGER NOT NULL,
  calls       INTEGER NOT NULL, -- averaged in each hot sample
  hot         TEXT NOT NULL,    -- JSON array
  cold        TEXT NOT NULL,    -- JSON array
  metrics     TEXT NOT NULL,    -- JSON object
  hot_median  REAL,
  cold_median REAL
);
INSERT INTO "rounds" VALUES(2,0,1,'[0.0005341830001270864]','[]','{"wall_seconds":0.0005341830001270864,"cpu_seconds":0.000519876,"queued_seconds":0,"peak_bytes":1392640}',5.34183000127086415886e-04,NULL);
INSERT INTO "rounds" VALUES(4,0,1,'[0.000578488999963156]','[]','{"wall_seconds":0.000578488999963156,"cpu_seconds":0.000562695,"queued_seconds":0,"peak_bytes":1294336}',0.000578488999963156,NULL);
CREATE TABLE runs (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  uuid        TEXT NOT NULL UNIQUE,
  started     TEXT NOT NULL,    -- UTC, ISO 8601
  complete    INTEGER NOT NULL, -- 0 while running, and for ever if interrupted
  kind        TEXT NOT NULL,
  label       TEXT NOT NULL,
  command     TEXT NOT NULL,
  version     TEXT NOT NULL,
  commit_id   TEXT NOT NULL,
  dirty       INTEGER NOT NULL,
  seed        INTEGER NOT NULL, -- printf('%llu', seed) shows seeds of 2^63 and more
  machine     TEXT NOT NULL,
  hardware    TEXT NOT NULL,    -- JSON object
  environment TEXT NOT NULL     -- JSON object
);
INSERT INTO "runs" VALUES(1,'fb8cc807-d5af-40f5-8c04-b140c186d60f','2027-01-02T12:42:02Z',1,'run','','trueline run secrets.yaml --rounds 1 --machine one --set token=FAKEold1 --db s.db','0.1.0','',0,1,'one','{"cpu":"Test CPU","architecture":"x86_64","cpu_family":"26","cpu_model":"2","cores":2,"threads":2,"l1d_bytes":49152,"l2_bytes":1048576,"l3_bytes":33554432,"memory_gib":24}','{"system":"Debian GNU/Linux 12 (bookworm)","kernel":"6.1.0","glibc":"2.36","compiler":"GNU 12.2.0","usable_cpus":2,"TRUELINE_TUNING":"off","OMP_PROXY":"http://me:FAKEproxy3@example.invalid"}');
INSERT INTO "runs" VALUES(2,'3c437a5b-0b24-4728-ab7f-403e10db885b','2027-01-02T12:42:02Z',1,'run','','trueline run secrets.yaml --rounds 1 --machine one --set token=FAKE/old/two=2 --db s.db','0.1.0','',0,1,'one','{"cpu":"Test CPU","architecture":"x86_64","cpu_family":"26","cpu_model":"2","cores":2,"threads":2,"l1d_bytes":49152,"l2_bytes":1048576,"l3_bytes":33554432,"memory_gib":24}','{"system":"Debian GNU/Linux 12 (bookworm)","kernel":"6.1.0","glibc":"2.36","compiler":"GNU 12.2.0","usable_cpus":2,"TRUELINE_TUNING":"off","OMP_PROXY":"http://me:FAKEproxy3@example.invalid"}');
CREATE UNIQUE INDEX backends_by_name ON backends (run_id, name);
CREATE UNIQUE INDEX results_by_position ON results (run_id, position);
CREATE INDEX results_by_case ON results (backend_id, case_name);
CREATE UNIQUE INDEX rounds_by_result ON rounds (result_id, round);
CREATE VIEW run_summary AS
SELECT runs.id AS run, started, kind, label, machine, commit_id, dirty, complete,
       count(*) FILTER (WHERE status = 'ok') AS ok,
       count(*) FILTER (WHERE status = 'wrong') AS wrong,
       count(*) FILTER (WHERE status = 'failed') AS failed,
       count(*) FILTER (WHERE status = 'skipped') AS skipped
FROM runs LEFT JOIN results ON results.run_id = runs.id
GROUP BY runs.id;
CREATE VIEW timings AS
SELECT r.run_id AS run, runs.started, runs.label, runs.machine, runs.commit_id,
       r.suite, r.case_name, r.workload, r.params, b.name AS backend, r.kernel, r.emulated,
       r.median, r.low, r.high, r.median / r.items AS per_item,
       r.cold_median, r.cold_low, r.cold_high, r.limit_fraction,
       (SELECT count(*) FROM rounds WHERE result_id = r.id) AS rounds,
       (SELECT base.median / r.median FROM results AS base
        WHERE base.backend_id = (SELECT min(id) FROM backends
                                 WHERE run_id = r.run_id AND baseline AND absent = '')
          AND base.case_name = r.case_name AND base.suite = r.suite
          AND NOT base.emulated AND NOT r.emulated) AS speedup
FROM results AS r JOIN backends AS b ON b.id = r.backend_id JOIN runs ON runs.id = r.run_id
WHERE r.median IS NOT NULL OR r.cold_median IS NOT NULL;
CREATE VIEW problems AS
SELECT r.run_id AS run, r.suite, r.case_name, b.name AS backend, r.status, r.reason, r.known_wrong
FROM results AS r JOIN backends AS b ON b.id = r.backend_id
WHERE r.status <> 'ok';
CREATE VIEW numerics AS
SELECT r.run_id AS run, r.suite, r.case_name, b.name AS backend, r.status,
       figure.key AS name, figure.value AS value,
       (SELECT value FROM json_each(r.tolerances) WHERE key = figure.key) AS tolerance
FROM results AS r JOIN backends AS b ON b.id = r.backend_id, json_each(r.numerics) AS figure;
CREATE VIEW samples AS
SELECT r.run_id AS run, r.suite, r.case_name, b.name AS backend, rounds.round, cache.name AS cache,
       sample.key AS sample, sample.value AS seconds
FROM results AS r JOIN backends AS b ON b.id = r.backend_id JOIN rounds ON result_id = r.id,
     (SELECT 'hot' AS name UNION ALL SELECT 'cold') AS cache,
     json_each(CASE cache.name WHEN 'hot' THEN rounds.hot ELSE rounds.cold END) AS sample
WHERE r.status = 'ok';
CREATE INDEX gate_cases_by_gate ON gate_cases (gate_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',2);
COMMIT;
