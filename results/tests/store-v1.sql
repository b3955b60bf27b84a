-- A store of version 1 with extreme values. runners/tests/release has one that the release wrote.
PRAGMA application_id = 1416776814;
PRAGMA user_version = 1;
CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, uuid TEXT NOT NULL UNIQUE, started TEXT NOT NULL, complete INTEGER NOT NULL, kind TEXT NOT NULL, label TEXT NOT NULL, command TEXT NOT NULL, version TEXT NOT NULL, commit_id TEXT NOT NULL, dirty INTEGER NOT NULL, seed INTEGER NOT NULL, machine TEXT NOT NULL, hardware TEXT NOT NULL, environment TEXT NOT NULL);
CREATE TABLE backends (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, name TEXT NOT NULL, device TEXT NOT NULL, absent TEXT NOT NULL, baseline INTEGER NOT NULL, emulated INTEGER NOT NULL, properties TEXT NOT NULL);
CREATE UNIQUE INDEX backends_by_name ON backends (run_id, name);
CREATE TABLE results (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL, backend_id INTEGER NOT NULL REFERENCES backends ON DELETE CASCADE, suite TEXT NOT NULL, case_name TEXT NOT NULL, workload TEXT NOT NULL, params TEXT NOT NULL, axis TEXT NOT NULL, item TEXT NOT NULL, items REAL, kernel TEXT NOT NULL, status TEXT NOT NULL, reason TEXT NOT NULL, known_wrong TEXT NOT NULL, note TEXT NOT NULL, emulated INTEGER NOT NULL, input_hash TEXT NOT NULL, output_hash TEXT NOT NULL, numerics TEXT NOT NULL, tolerances TEXT NOT NULL, bytes REAL, flops REAL, bandwidth REAL, peak REAL, median REAL, low REAL, high REAL, cold_median REAL, cold_low REAL, cold_high REAL, limit_fraction REAL, CHECK (status = 'ok' OR (median IS NULL AND cold_median IS NULL)));
CREATE UNIQUE INDEX results_by_position ON results (run_id, position);
CREATE INDEX results_by_case ON results (backend_id, case_name);
CREATE TABLE rounds (result_id INTEGER NOT NULL REFERENCES results ON DELETE CASCADE, round INTEGER NOT NULL, calls INTEGER NOT NULL, hot TEXT NOT NULL, cold TEXT NOT NULL, metrics TEXT NOT NULL, hot_median REAL, cold_median REAL);
CREATE UNIQUE INDEX rounds_by_result ON rounds (result_id, round);
CREATE TABLE gate_cases (gate_id INTEGER NOT NULL REFERENCES gates ON DELETE CASCADE, suite TEXT NOT NULL, case_name TEXT NOT NULL, backend TEXT NOT NULL, verdict TEXT NOT NULL, ratio REAL, low REAL, high REAL, reason TEXT NOT NULL, note TEXT NOT NULL, threshold REAL, base_seconds REAL, head_seconds REAL, pairs INTEGER NOT NULL, spread REAL, budget_needed REAL, memory_ratio REAL, memory_low REAL, memory_high REAL, base_bytes REAL, head_bytes REAL, already INTEGER NOT NULL, fixed INTEGER NOT NULL, bits_changed INTEGER NOT NULL, error_grew INTEGER NOT NULL, memory_grew INTEGER NOT NULL, accepted INTEGER NOT NULL);
CREATE TABLE gate_sides (gate_id INTEGER NOT NULL REFERENCES gates ON DELETE CASCADE, is_head INTEGER NOT NULL, run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, name TEXT NOT NULL, code_hash TEXT NOT NULL, variables TEXT NOT NULL, PRIMARY KEY (gate_id, is_head));
CREATE TABLE gates (id INTEGER PRIMARY KEY AUTOINCREMENT, verdict TEXT NOT NULL, seconds REAL, budget REAL, warnings TEXT NOT NULL);
CREATE INDEX gate_cases_by_gate ON gate_cases (gate_id);
CREATE VIEW run_summary AS SELECT runs.id AS run, started, kind, label, machine, commit_id, dirty, complete, count(*) FILTER (WHERE status = 'ok') AS ok, count(*) FILTER (WHERE status = 'wrong') AS wrong, count(*) FILTER (WHERE status = 'failed') AS failed, count(*) FILTER (WHERE status = 'skipped') AS skipped FROM runs LEFT JOIN results ON results.run_id = runs.id GROUP BY runs.id;
CREATE VIEW timings AS SELECT r.run_id AS run, runs.started, runs.label, runs.machine, runs.commit_id, r.suite, r.case_name, r.workload, r.params, b.name AS backend, r.kernel, r.emulated, r.median, r.low, r.high, r.median / r.items AS per_item, r.cold_median, r.cold_low, r.cold_high, r.limit_fraction, (SELECT count(*) FROM rounds WHERE result_id = r.id) AS rounds, (SELECT base.median / r.median FROM results AS base WHERE base.backend_id = (SELECT min(id) FROM backends WHERE run_id = r.run_id AND baseline AND absent = '') AND base.case_name = r.case_name AND base.suite = r.suite AND NOT base.emulated AND NOT r.emulated) AS speedup FROM results AS r JOIN backends AS b ON b.id = r.backend_id JOIN runs ON runs.id = r.run_id WHERE r.median IS NOT NULL OR r.cold_median IS NOT NULL;
CREATE VIEW problems AS SELECT r.run_id AS run, r.suite, r.case_name, b.name AS backend, r.status, r.reason, r.known_wrong FROM results AS r JOIN backends AS b ON b.id = r.backend_id WHERE r.status <> 'ok';
CREATE VIEW numerics AS SELECT r.run_id AS run, r.suite, r.case_name, b.name AS backend, r.status, figure.key AS name, figure.value AS value, (SELECT value FROM json_each(r.tolerances) WHERE key = figure.key) AS tolerance FROM results AS r JOIN backends AS b ON b.id = r.backend_id, json_each(r.numerics) AS figure;
CREATE VIEW samples AS SELECT r.run_id AS run, r.suite, r.case_name, b.name AS backend, rounds.round, cache.name AS cache, sample.key AS sample, sample.value AS seconds FROM results AS r JOIN backends AS b ON b.id = r.backend_id JOIN rounds ON result_id = r.id, (SELECT 'hot' AS name UNION ALL SELECT 'cold') AS cache, json_each(CASE cache.name WHEN 'hot' THEN rounds.hot ELSE rounds.cold END) AS sample WHERE r.status = 'ok';
INSERT INTO runs VALUES
  (1, '5b0f6c1e-3d52-4c8a-9a41-7e2f0d6b8c13', '2026-01-02T03:04:05Z', 1, 'run', 'first', 'trueline run quick', '0.1.0', 'abc123', 1, -1, 'Test CPU', '{"cores":2}', '{"system":"Linux"}'),
  (2, 'c9d41a77-08be-4f63-b5d2-16a3e9f04b58', '2026-01-03T00:00:00Z', 0, 'verify', '', 'trueline verify', '0.1.0', '', 0, 7, 'Test CPU', '{}', '{}');
INSERT INTO backends VALUES
  (1, 1, 'cpu', 'Test CPU', '', 0, 0, '{"isa":"avx2"}'),
  (2, 1, 'openblas', 'Test CPU', '', 1, 0, '{}'),
  (3, 1, 'cuda', '', 'no driver', 0, 1, '{}');
INSERT INTO results VALUES
  (1, 1, 0, 1, 'quick', 'eigh n=3', 'eigh', '{"n":3}', 'n', 'matrix', 8, 'jacobi', 'ok', '', '', 'a note', 0, '1a', '2b', '{"residual":1.5}', '{"residual":50}', 100, 200, 1000, 400, 2, 1.5, 2.5, 4, NULL, NULL, 0.25),
  (2, 1, 1, 2, 'quick', 'eigh n=3', 'eigh', '{"n":3}', 'n', 'matrix', 8, 'syevd', 'wrong', 'residual is NaN', 'a known fault', '', 0, '1a', '3c', '{"residual":null}', '{"residual":50}', 100, 200, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rounds VALUES
  (1, 0, 16000000000, '[1,2,3]', '[4]', '{"peak_bytes":4096}', 2, 4),
  (1, 1, 5, '[2]', '[]', '{}', 2, NULL),
  (2, 0, 5, '[9]', '[]', '{}', 9, NULL);
