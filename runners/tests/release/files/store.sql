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
INSERT INTO "backends" VALUES(1,1,'cpu','Test CPU','',1,0,'{"isa":"avx512","compiler":"GNU 12.2.0"}');
INSERT INTO "backends" VALUES(2,1,'none','','',0,0,'{}');
INSERT INTO "backends" VALUES(3,2,'cpu','Test CPU','',1,0,'{"isa":"avx512","compiler":"GNU 12.2.0"}');
INSERT INTO "backends" VALUES(4,2,'none','','',0,0,'{}');
INSERT INTO "backends" VALUES(5,3,'cpu','Test CPU','',1,0,'{"isa":"avx512","compiler":"GNU 12.2.0"}');
INSERT INTO "backends" VALUES(6,3,'none','','',0,0,'{}');
INSERT INTO "backends" VALUES(7,4,'cpu','Test CPU','',1,0,'{"isa":"avx512","compiler":"GNU 12.2.0"}');
INSERT INTO "backends" VALUES(8,4,'none','','',0,0,'{}');
INSERT INTO "backends" VALUES(9,5,'none','','',0,0,'{}');
INSERT INTO "backends" VALUES(10,6,'none','','',0,0,'{}');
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
INSERT INTO "gate_cases" VALUES(1,'bench','pause','none','slower',7.68092785474286809943e+00,6.9825980732296475395e+00,7.8726977415548331507e+00,'','it has no reference',1.0,2.70764373726401592554e-03,2.08003340532642959359e-02,12,1.95772965390679301589e-02,NULL,9.93187704657622516535e-01,9.16883116883116855433e-01,1.11014492753623184029e+00,1.45817024717966327446e+06,1466362.27931845,0,0,0,0,0,0);
CREATE TABLE gate_sides (
  gate_id   INTEGER NOT NULL REFERENCES gates ON DELETE CASCADE,
  is_head   INTEGER NOT NULL,
  run_id    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  name      TEXT NOT NULL,
  code_hash TEXT NOT NULL,
  variables TEXT NOT NULL, -- JSON object
  PRIMARY KEY (gate_id, is_head)
);
INSERT INTO "gate_sides" VALUES(1,0,3,'.','fee2e2c4cf4737e044dd78fb5aed556d','{}');
INSERT INTO "gate_sides" VALUES(1,1,4,'.','936db3645de07216f53c848ee66ec20b','{"pause":"0.02"}');
CREATE TABLE gates (
  id       INTEGER PRIMARY KEY AUTOINCREMENT,
  verdict  TEXT NOT NULL, -- pass, fail or inconclusive
  seconds  REAL,
  budget   REAL,
  warnings TEXT NOT NULL  -- JSON array
);
INSERT INTO "gates" VALUES(1,'fail',3.43326483000055304728e-01,30.0,'[]');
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
INSERT INTO "results" VALUES(1,1,0,1,'bench','eigh/batch=2/n=3','eigh','{"n":3,"batch":2,"dtype":"f32","vectors":true,"uplo":"L","input":"random","other_triangle":"mirror","threads":1}','n','matrix',2.0,'eigh_lanes_f32_avx512','ok','','','',0,'a06f1615f7eea4b520524ca066749087','c34551ac601ea2adc5d0265a33c38932','{"eigenvalues":0.34473011893948247,"residual":0.8418249192861534,"orthogonality":1.2242503091692924}','{"eigenvalues":50,"residual":50,"orthogonality":50}',152.0,1.79999999999999971576e+02,4.44996185211163635233e+11,2.76622656741050842294e+11,3.37291625990276955349e-07,3.24251567474080557018e-07,3.50852724224989556342e-07,NULL,NULL,NULL,1.92920863906187347973e-03);
INSERT INTO "results" VALUES(2,1,1,2,'bench','pause','command','{"run":"sleep 0.002","prepare":"","env":"","status":0,"same_output":false,"results":"","threads":1}','','',0.0,'','ok','','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,2.85106449996419542003e-03,2.02035882237494579527e-03,4.02038086671103415264e-03,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(3,2,0,3,'bench','eigh/batch=2/n=3','eigh','{"n":3,"batch":2,"dtype":"f32","vectors":true,"uplo":"L","input":"random","other_triangle":"mirror","threads":1}','n','matrix',2.0,'eigh_lanes_f32_avx512','ok','','','',0,'a06f1615f7eea4b520524ca066749087','c34551ac601ea2adc5d0265a33c38932','{"eigenvalues":0.34473011893948247,"residual":0.8418249192861534,"orthogonality":1.2242503091692924}','{"eigenvalues":50,"residual":50,"orthogonality":50}',152.0,1.79999999999999971576e+02,441376686696.121,275003502159.845,3.37405944850210914864e-07,3.27433937044606e-07,3.47679712507297628693e-07,NULL,NULL,NULL,1.93990985909535873163e-03);
INSERT INTO "results" VALUES(4,2,1,4,'bench','pause','command','{"run":"sleep 0.002","prepare":"","env":"","status":0,"same_output":false,"results":"","threads":1}','','',0.0,'','ok','','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,2.76657499989596544764e-03,2.70072231211705964665e-03,2.83402321137727264063e-03,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(5,3,0,6,'bench','pause','command','{"run":"sleep 0.002","prepare":"","env":"","status":0,"same_output":false,"results":"","threads":1}','','',0.0,'','ok','','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,2.70764549986779456958e-03,2.65136699999857228249e-03,2.74699999999938881956e-03,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(6,4,0,8,'bench','pause','command','{"run":"sleep 0.02","prepare":"","env":"","status":0,"same_output":false,"results":"","threads":1}','','',0.0,'','ok','','','it has no reference, so nothing says that its result is right',0,'','','{}','{}',0.0,0.0,NULL,NULL,2.08003345001088746357e-02,2.07549820001986518036e-02,2.08396090001770062372e-02,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(7,5,0,9,'imported','parse (ms)','csv','{}','','',0.0,'','ok','','','',0,'','','{}','{}',NULL,NULL,NULL,NULL,0.0015,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(8,5,1,9,'imported','size (bytes)','metric','{"better":"lower","unit":"bytes"}','','',0.0,'','ok','','','',0,'','','{"value":100}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(9,6,0,10,'imported','parse (ms)','csv','{}','','',0.0,'','ok','','','',0,'','','{}','{}',NULL,NULL,NULL,NULL,0.0016,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(10,6,1,10,'imported','size (bytes)','metric','{"better":"lower","unit":"bytes"}','','',0.0,'','ok','','','',0,'','','{"value":120}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "rounds" VALUES(1,0,4096,'[3.309870605372467e-07,3.3224633788631053e-07,3.4175756835619353e-07,3.322731932930978e-07,3.391120605433784e-07,3.54816650394163e-07,3.4234692380952225e-07,3.397429199081259e-07,3.3596020510007207e-07,3.304367676149056e-07,3.417573242181504e-07,3.360556640741308e-07,3.315373535706101e-07,3.44879882763216e-07,3.3134155275060806e-07,3.31143554688218e-07,3.3720239256407325e-07,3.3275976563107434e-07,3.3643457031384827e-07,3.3842260738214947e-07]','[]','{"resident_growth_bytes":249856}',3.36245117193989528914e-07,NULL);
INSERT INTO "rounds" VALUES(2,0,1,'[0.002928245000020979]','[]','{"wall_seconds":0.002928245000020979,"cpu_seconds":0.000732086,"queued_seconds":0,"peak_bytes":1462272}',2.92824500002097920514e-03,NULL);
INSERT INTO "rounds" VALUES(1,1,4096,'[3.339309081473729e-07,3.407111816011721e-07,3.4010229499337186e-07,3.3581591796227883e-07,3.524301757096282e-07,3.3626831053013007e-07,3.371191406031926e-07,3.3851782232918737e-07,3.342536620820624e-07,3.392316895167724e-07,3.6722045893000654e-07,3.43090087895348e-07,3.3966455070810753e-07,3.331240233661603e-07,3.328723144901957e-07,3.381584472439414e-07,3.420217284944016e-07,3.33361083959538e-07,3.453737793535083e-07,3.316987304824437e-07]','[]','{"resident_growth_bytes":249856}',3.38338134786564381784e-07,NULL);
INSERT INTO "rounds" VALUES(2,1,1,'[0.0027738839999074116]','[]','{"wall_seconds":0.0027738839999074116,"cpu_seconds":0.000683474,"queued_seconds":0,"peak_bytes":1474560}',2.77388399990741163492e-03,NULL);
INSERT INTO "rounds" VALUES(3,0,4096,'[3.2934399407658077e-07,3.397917480718604e-07,3.3016308587097143e-07,3.3724145509506087e-07,3.355617675948608e-07,3.447404784973074e-07,3.374714355741659e-07,3.28006591776564e-07,3.2961791995855805e-07,3.4332470710829455e-07,3.3750561523326894e-07,3.315520019642193e-07,3.456965331771755e-07,3.2959082030270537e-07,3.3865966797552716e-07,3.5351342764222693e-07,3.3125097653741165e-07,3.3597729498513473e-07,3.372707519933016e-07,3.3223413087313247e-07]','[]','{"resident_growth_bytes":249856}',3.36609375040097802411e-07,NULL);
INSERT INTO "rounds" VALUES(4,0,1,'[0.002761329999884765]','[]','{"wall_seconds":0.002761329999884765,"cpu_seconds":0.0006662069999999999,"queued_seconds":0,"peak_bytes":1536000}',2.76132999988476512953e-03,NULL);
INSERT INTO "rounds" VALUES(4,1,1,'[0.0027718199999071658]','[]','{"wall_seconds":0.0027718199999071658,"cpu_seconds":0.0006942459999999999,"queued_seconds":0,"peak_bytes":1568768}',2.77181999990716576576e-03,NULL);
INSERT INTO "rounds" VALUES(3,1,4096,'[3.342438964493155e-07,3.351020507746938e-07,3.405302734238447e-07,3.3398486332103516e-07,3.384860839394932e-07,3.5298266609640194e-07,3.3832226564722845e-07,3.434372558563936e-07,3.380827636734196e-07,3.321508789122518e-07,3.327866211488839e-07,3.474519042478974e-07,3.384909667003555e-07,3.319553222302929e-07,3.483764647871368e-07,3.329604492119387e-07,3.330432128967331e-07,3.4075268551259086e-07,3.352780761911589e-07,3.420632325168427e-07]','[]','{"resident_growth_bytes":184320}',3.38202514660324027317e-07,NULL);
INSERT INTO "rounds" VALUES(5,0,0,'[]','[]','{"wall_seconds":0.0028600980003830045,"cpu_seconds":0.0006463129999999999,"queued_seconds":9.8542e-05,"peak_bytes":1527808}',NULL,NULL);
INSERT INTO "rounds" VALUES(5,1,1,'[0.00271073499970953]','[]','{"wall_seconds":0.00271073499970953,"cpu_seconds":0.000627269,"queued_seconds":0,"peak_bytes":1503232}',0.00271073499970953,NULL);
INSERT INTO "rounds" VALUES(5,2,1,'[0.0026363239999227517]','[]','{"wall_seconds":0.0026363239999227517,"cpu_seconds":0.0005617889999999999,"queued_seconds":0,"peak_bytes":1536000}',2.63632399992275168187e-03,NULL);
INSERT INTO "rounds" VALUES(5,3,1,'[0.0028045750000273983]','[]','{"wall_seconds":0.0028045750000273983,"cpu_seconds":0.000728782,"queued_seconds":0,"peak_bytes":1421312}',2.80457500002739834599e-03,NULL);
INSERT INTO "rounds" VALUES(5,4,1,'[0.00273515100025179]','[]','{"wall_seconds":0.00273515100025179,"cpu_seconds":0.0006481199999999999,"queued_seconds":0,"peak_bytes":1576960}',0.00273515100025179,NULL);
INSERT INTO "rounds" VALUES(5,5,1,'[0.002746999999999389]','[]','{"wall_seconds":0.002746999999999389,"cpu_seconds":0.000665084,"queued_seconds":0,"peak_bytes":1568768}',2.74699999999938881956e-03,NULL);
INSERT INTO "rounds" VALUES(5,6,1,'[0.0029716250001001754]','[]','{"wall_seconds":0.0029716250001001754,"cpu_seconds":0.0008591769999999999,"queued_seconds":0,"peak_bytes":1576960}',2.97162500010017538443e-03,NULL);
INSERT INTO "rounds" VALUES(5,7,1,'[0.0027178750001439766]','[]','{"wall_seconds":0.0027178750001439766,"cpu_seconds":0.000637969,"queued_seconds":0,"peak_bytes":1413120}',2.71787500014397664926e-03,NULL);
INSERT INTO "rounds" VALUES(5,8,1,'[0.0027045560000260593]','[]','{"wall_seconds":0.0027045560000260593,"cpu_seconds":0.0006315159999999999,"queued_seconds":0,"peak_bytes":1445888}',2.70455600002605933696e-03,NULL);
INSERT INTO "rounds" VALUES(5,9,1,'[0.002671886999905837]','[]','{"wall_seconds":0.002671886999905837,"cpu_seconds":0.0005987659999999999,"queued_seconds":0,"peak_bytes":1413120}',2.67188699990583700127e-03,NULL);
INSERT INTO "rounds" VALUES(5,10,1,'[0.002693920000183425]','[]','{"wall_seconds":0.002693920000183425,"cpu_seconds":0.000582719,"queued_seconds":1.0975999999999998e-05,"peak_bytes":1454080}',2.69392000018342514522e-03,NULL);
INSERT INTO "rounds" VALUES(5,11,1,'[0.0026513669999985723]','[]','{"wall_seconds":0.0026513669999985723,"cpu_seconds":0.000565438,"queued_seconds":0,"peak_bytes":1462272}',2.65136699999857228249e-03,NULL);
INSERT INTO "rounds" VALUES(5,12,1,'[0.002648813000178052]','[]','{"wall_seconds":0.002648813000178052,"cpu_seconds":0.0005491799999999999,"queued_seconds":0,"peak_bytes":1454080}',2.64881300017805187962e-03,NULL);
INSERT INTO "rounds" VALUES(6,0,0,'[]','[]','{"wall_seconds":0.020787213999938103,"cpu_seconds":0.0007003609999999999,"queued_seconds":0,"peak_bytes":1445888}',NULL,NULL);
INSERT INTO "rounds" VALUES(6,1,1,'[0.020828702000017074]','[]','{"wall_seconds":0.020828702000017074,"cpu_seconds":0.000717977,"queued_seconds":0,"peak_bytes":1474560}',2.08287020000170741695e-02,NULL);
INSERT INTO "rounds" VALUES(6,2,1,'[0.020754982000198652]','[]','{"wall_seconds":0.020754982000198652,"cpu_seconds":0.0006427329999999999,"queued_seconds":0,"peak_bytes":1462272}',2.07549820001986518036e-02,NULL);
INSERT INTO "rounds" VALUES(6,3,1,'[0.020796023000002606]','[]','{"wall_seconds":0.020796023000002606,"cpu_seconds":0.000689721,"queued_seconds":0,"peak_bytes":1462272}',2.07960230000026058405e-02,NULL);
INSERT INTO "rounds" VALUES(6,4,1,'[0.020931094999923516]','[]','{"wall_seconds":0.020931094999923516,"cpu_seconds":0.0008016599999999999,"queued_seconds":0,"peak_bytes":1445888}',2.09310949999235162977e-02,NULL);
INSERT INTO "rounds" VALUES(6,5,1,'[0.02078236300030767]','[]','{"wall_seconds":0.02078236300030767,"cpu_seconds":0.0006733749999999999,"queued_seconds":0,"peak_bytes":1454080}',2.07823630003076686989e-02,NULL);
INSERT INTO "rounds" VALUES(6,6,1,'[0.020749663000060536]','[]','{"wall_seconds":0.020749663000060536,"cpu_seconds":0.0006394749999999999,"queued_seconds":0,"peak_bytes":1445888}',2.0749663000060536433e-02,NULL);
INSERT INTO "rounds" VALUES(6,7,1,'[0.020737135999752354]','[]','{"wall_seconds":0.020737135999752354,"cpu_seconds":0.000634261,"queued_seconds":0,"peak_bytes":1552384}',2.07371359997523541096e-02,NULL);
INSERT INTO "rounds" VALUES(6,8,1,'[0.02076577800016821]','[]','{"wall_seconds":0.02076577800016821,"cpu_seconds":0.000631836,"queued_seconds":0,"peak_bytes":1503232}',2.07657780001682112924e-02,NULL);
INSERT INTO "rounds" VALUES(6,9,1,'[0.020804646000215143]','[]','{"wall_seconds":0.020804646000215143,"cpu_seconds":0.000649595,"queued_seconds":0,"peak_bytes":1568768}',2.08046460002151434309e-02,NULL);
INSERT INTO "rounds" VALUES(6,10,1,'[0.020817435000026308]','[]','{"wall_seconds":0.020817435000026308,"cpu_seconds":0.000667891,"queued_seconds":0,"peak_bytes":1552384}',2.08174350000263075344e-02,NULL);
INSERT INTO "rounds" VALUES(6,11,1,'[0.02085359900002004]','[]','{"wall_seconds":0.02085359900002004,"cpu_seconds":0.0007300589999999999,"queued_seconds":0,"peak_bytes":1470464}',2.08535990000200399663e-02,NULL);
INSERT INTO "rounds" VALUES(6,12,1,'[0.020839609000177006]','[]','{"wall_seconds":0.020839609000177006,"cpu_seconds":0.0006867080000000001,"queued_seconds":0,"peak_bytes":1413120}',2.08396090001770062372e-02,NULL);
INSERT INTO "rounds" VALUES(7,0,1,'[0.0015]','[]','{}',0.0015,NULL);
INSERT INTO "rounds" VALUES(9,0,1,'[0.0016]','[]','{}',0.0016,NULL);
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
INSERT INTO "runs" VALUES(1,'5c070f82-21ea-46a9-8a44-82a5d3cd7fcc','2027-01-02T12:42:01Z',1,'run','first','trueline run bench.yaml --rounds 2 --label first --machine one','0.1.0','',0,1,'one','{"cpu":"Test CPU","architecture":"x86_64","cpu_family":"26","cpu_model":"2","cores":2,"threads":2,"l1d_bytes":49152,"l2_bytes":1048576,"l3_bytes":33554432,"memory_gib":24}','{"system":"Debian GNU/Linux 12 (bookworm)","kernel":"6.1.0","glibc":"2.36","compiler":"GNU 12.2.0","usable_cpus":2,"TRUELINE_TUNING":"off"}');
INSERT INTO "runs" VALUES(2,'55f39f3e-ca2e-4fd6-b897-169fe171d704','2027-01-02T12:42:01Z',1,'run','second','trueline run bench.yaml --rounds 2 --label second --machine one','0.1.0','',0,1,'one','{"cpu":"Test CPU","architecture":"x86_64","cpu_family":"26","cpu_model":"2","cores":2,"threads":2,"l1d_bytes":49152,"l2_bytes":1048576,"l3_bytes":33554432,"memory_gib":24}','{"system":"Debian GNU/Linux 12 (bookworm)","kernel":"6.1.0","glibc":"2.36","compiler":"GNU 12.2.0","usable_cpus":2,"TRUELINE_TUNING":"off"}');
INSERT INTO "runs" VALUES(3,'2187981d-d598-4fa3-8981-123a7c738ec9','2027-01-02T12:42:02Z',1,'gate-base','','trueline gate bench.yaml --base . --head-set pause=0.02 --filter pause --machine one --budget 30s','0.1.0','',0,1,'one','{"cpu":"Test CPU","architecture":"x86_64","cpu_family":"26","cpu_model":"2","cores":2,"threads":2,"l1d_bytes":49152,"l2_bytes":1048576,"l3_bytes":33554432,"memory_gib":24}','{"system":"Debian GNU/Linux 12 (bookworm)","kernel":"6.1.0","glibc":"2.36","compiler":"GNU 12.2.0","usable_cpus":2,"TRUELINE_TUNING":"off"}');
INSERT INTO "runs" VALUES(4,'2588a343-204a-46ab-aa21-538f3b60fe4f','2027-01-02T12:42:02Z',1,'gate-head','','trueline gate bench.yaml --base . --head-set pause=0.02 --filter pause --machine one --budget 30s','0.1.0','',0,1,'one','{"cpu":"Test CPU","architecture":"x86_64","cpu_family":"26","cpu_model":"2","cores":2,"threads":2,"l1d_bytes":49152,"l2_bytes":1048576,"l3_bytes":33554432,"memory_gib":24}','{"system":"Debian GNU/Linux 12 (bookworm)","kernel":"6.1.0","glibc":"2.36","compiler":"GNU 12.2.0","usable_cpus":2,"TRUELINE_TUNING":"off"}');
INSERT INTO "runs" VALUES(5,'7c7c7115-0d83-83bc-b204-53eba03a37e0','2026-01-01T00:00:00Z',1,'import','','trueline import past.csv --machine two','','aaaaaa1',0,0,'two','{}','{}');
INSERT INTO "runs" VALUES(6,'4f44d6f3-efbd-842c-88e4-c731276f23e8','2026-01-02T00:00:00Z',1,'import','','trueline import past.csv --machine two','','aaaaaa2',0,0,'two','{}','{}');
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
INSERT INTO "sqlite_sequence" VALUES('runs',6);
INSERT INTO "sqlite_sequence" VALUES('gates',1);
COMMIT;
