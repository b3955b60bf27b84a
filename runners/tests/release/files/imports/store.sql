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
INSERT INTO "backends" VALUES(3,3,'none','','',0,0,'{}');
INSERT INTO "backends" VALUES(4,4,'none','','',0,0,'{}');
INSERT INTO "backends" VALUES(5,5,'none','','',0,0,'{}');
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
INSERT INTO "results" VALUES(1,1,0,1,'imported','test_parse','pytest-benchmark','{"test":"test_json.py::test_parse"}','','',0.0,'','ok','','','',0,'','','{}','{}',NULL,NULL,NULL,NULL,1.0015,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(2,1,1,1,'imported','test_dump','pytest-benchmark','{"test":"test_json.py::test_dump"}','','',0.0,'','ok','','','',0,'','','{}','{}',NULL,NULL,NULL,NULL,1.0015,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(3,2,0,2,'imported','make','hyperfine','{"j":"2"}','','',0.0,'','ok','','','',0,'','','{}','{}',NULL,NULL,NULL,NULL,4.0015,3.9994461107417125234e+00,4.00355463147632750775e+00,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(4,2,1,2,'imported','make #2','hyperfine','{"j":"4"}','','',0.0,'','ok','','','',0,'','','{}','{}',NULL,NULL,NULL,NULL,2.0015,1.99944648124151203028e+00,2.00355500263874919397e+00,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(5,3,0,3,'imported','n','metric','{"better":"lower","unit":""}','','',0.0,'','ok','','','',0,'','','{"value":8}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(6,3,1,3,'imported','t (ms)','csv','{}','','',0.0,'','ok','','','',0,'','','{}','{}',NULL,NULL,NULL,NULL,0.001,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(7,3,2,3,'imported','accuracy','metric','{"better":"lower","unit":""}','','',0.0,'','ok','','','',0,'','','{"value":0.95}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(8,4,0,4,'imported','n','metric','{"better":"lower","unit":""}','','',0.0,'','ok','','','',0,'','','{"value":8}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(9,4,1,4,'imported','t (ms)','csv','{}','','',0.0,'','ok','','','',0,'','','{}','{}',NULL,NULL,NULL,NULL,0.001,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(10,4,2,4,'imported','accuracy','metric','{"better":"lower","unit":""}','','',0.0,'','ok','','','',0,'','','{"value":0.5}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(11,5,1,5,'bench','tests/test_dump','command','{"run":"cat pytest.json","prepare":"","env":"","status":0,"same_output":false,"results":"-","member":"test_dump","threads":1}','','',0.0,'','ok','','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,1.0015,1.0015,1.0015,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(12,5,0,5,'bench','tests/test_parse','command','{"run":"cat pytest.json","prepare":"","env":"","status":0,"same_output":false,"results":"-","member":"test_parse","threads":1}','','',0.0,'','ok','','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,1.0015,1.0015,1.0015,NULL,NULL,NULL,NULL);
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
INSERT INTO "rounds" VALUES(1,0,1,'[1,1.001,1.002,1.003]','[]','{}',1.0015,NULL);
INSERT INTO "rounds" VALUES(2,0,1,'[1,1.001,1.002,1.003]','[]','{}',1.0015,NULL);
INSERT INTO "rounds" VALUES(3,0,1,'[4]','[]','{}',4.0,NULL);
INSERT INTO "rounds" VALUES(3,1,1,'[4.001]','[]','{}',4.001,NULL);
INSERT INTO "rounds" VALUES(3,2,1,'[4.002]','[]','{}',4.002,NULL);
INSERT INTO "rounds" VALUES(3,3,1,'[4.003]','[]','{}',4.003,NULL);
INSERT INTO "rounds" VALUES(4,0,1,'[2]','[]','{}',2.0,NULL);
INSERT INTO "rounds" VALUES(4,1,1,'[2.001]','[]','{}',2.001,NULL);
INSERT INTO "rounds" VALUES(4,2,1,'[2.002]','[]','{}',2.002,NULL);
INSERT INTO "rounds" VALUES(4,3,1,'[2.003]','[]','{}',2.003,NULL);
INSERT INTO "rounds" VALUES(6,0,1,'[0.001]','[]','{}',0.001,NULL);
INSERT INTO "rounds" VALUES(9,0,1,'[0.001]','[]','{}',0.001,NULL);
INSERT INTO "rounds" VALUES(11,0,1,'[1,1.001,1.002,1.003]','[]','{"wall_seconds":0.013608727999780967,"cpu_seconds":0.0009181889999999999,"queued_seconds":0.012670654,"peak_bytes":1474560}',1.0015,NULL);
INSERT INTO "rounds" VALUES(12,0,1,'[1,1.001,1.002,1.003]','[]','{"wall_seconds":0.013608727999780967,"cpu_seconds":0.0009181889999999999,"queued_seconds":0.012670654,"peak_bytes":1474560}',1.0015,NULL);
INSERT INTO "rounds" VALUES(12,1,1,'[1,1.001,1.002,1.003]','[]','{"wall_seconds":0.0067524669998419995,"cpu_seconds":0.000856865,"queued_seconds":0.005880293000000001,"peak_bytes":1687552}',1.0015,NULL);
INSERT INTO "rounds" VALUES(11,1,1,'[1,1.001,1.002,1.003]','[]','{"wall_seconds":0.0067524669998419995,"cpu_seconds":0.000856865,"queued_seconds":0.005880293000000001,"peak_bytes":1687552}',1.0015,NULL);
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
INSERT INTO "runs" VALUES(1,'5c0c5ae9-e6c1-8995-b0c8-3c8430d9eccc','2027-01-02T13:01:25Z',1,'import','','trueline import pytest.json hyperfine.json table.csv --machine m','','',0,0,'m','{}','{}');
INSERT INTO "runs" VALUES(2,'edc1cafc-b3a8-84ad-8dbe-56fe4ec5a282','2027-01-02T13:01:26Z',1,'import','','trueline import pytest.json hyperfine.json table.csv --machine m','','',0,0,'m','{}','{}');
INSERT INTO "runs" VALUES(3,'8ae97813-89d7-8e4b-b648-3aa2da31031f','2025-01-01T00:00:00Z',1,'import','','trueline import pytest.json hyperfine.json table.csv --machine m','','c1',0,0,'m','{}','{}');
INSERT INTO "runs" VALUES(4,'c813ebc7-2c0e-8b49-9f41-56ee6353629b','2025-01-02T00:00:00Z',1,'import','','trueline import pytest.json hyperfine.json table.csv --machine m','','c2',0,0,'m','{}','{}');
INSERT INTO "runs" VALUES(5,'b3a0a896-6e27-4859-9f53-9584842a73b4','2027-01-02T13:01:25Z',1,'run','','trueline run bench.yaml --rounds 2 --machine m','0.1.0','',0,1,'m','{"cpu":"Test CPU","architecture":"x86_64","cpu_family":"26","cpu_model":"2","cores":2,"threads":2,"l1d_bytes":49152,"l2_bytes":1048576,"l3_bytes":33554432,"memory_gib":24}','{"system":"Debian GNU/Linux 12 (bookworm)","kernel":"6.1.0","glibc":"2.36","compiler":"GNU 12.2.0","usable_cpus":2,"OPENBLAS_L2_SIZE":"512","OPENBLAS_CORETYPE":"Haswell","CUDA_HOME":"/usr/local/cuda"}');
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
INSERT INTO "sqlite_sequence" VALUES('runs',5);
COMMIT;
