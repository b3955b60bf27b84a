/* Every flag, in the order in which help lists them. A row is all that a flag needs: it declares
 * the field of tl_options, and serves parsing, help, the manual page, completion and Slurm's jobs.
 *
 *   FLAG(kind, field, name, value, commands, .help = "...", ...)
 *
 * `kind` is one of those in options.h, `value` is how help shows the value, and `commands` names
 * those that take the flag. The optional members are those of tl_flag. An ALIAS is a second name
 * for another row's field. This file is included once for each use, so it has no guard. */
FLAG(TEXT, base, "base", "SIDE", "profile gate bisect",
     .help = "the old code: a directory, a revision, or a branch's merge base")
FLAG(TEXT, head, "head", "SIDE", "profile gate bisect", .help = "the new code (default .)")
ALIAS(TEXT, base, "good", "REVISION", "bisect", .help = "the same as --base")
ALIAS(TEXT, head, "bad", "REVISION", "bisect", .help = "the same as --head")
FLAG(DURATION, budget, "budget", "TIME", "profile gate bisect time minify",
     .help = "the most to spend on measuring, such as 30s or 5m")
FLAG(WORDS, base_set, "base-set", "NAME=VALUE", "profile gate",
     .help = "sets a variable for base alone")
FLAG(WORDS, head_set, "head-set", "NAME=VALUE", "profile gate",
     .help = "sets a variable for head alone")
FLAG(WORDS, accept, "accept", "GLOB", "gate compare",
     .help = "lets these cases' regressions through, on the record; may be repeated")
FLAG(WORDS, intended, "intended", "TRAILER", "gate compare",
     .help = "heeds a line such as 'Trueline-Accept: CASE'; may be repeated")
FLAG(TEXT, inconclusive, "inconclusive", "pass|fail|lean", "gate compare",
     .help = "exits with 0 or 1 instead of 4")
FLAG(SWITCH, no_profile, "no-profile", NULL, "gate", .help = "does not profile the slower cases")
FLAG(SWITCH, folded, "folded", NULL, "profile",
     .help = "prints folded stacks, for flame graph tools")
FLAG(TEXT, threshold, "threshold", "PERCENT", "compare history report",
     .help = "the least change that counts (default 3%; in a history, 0%)")
FLAG(TEXT, junit, "junit", "FILE", "gate compare", .help = "also writes JUnit XML")
FLAG(TEXT, markdown, "markdown", "FILE", "gate compare",
     .help = "also writes Markdown for a pull request")
FLAG(TEXT, reference, "reference", "FUNCTION", "check",
     .help = "what is right: FILE.py:FUNCTION, or a FILE.py with Model")
FLAG(TEXT, inputs, "inputs", "FUNCTION", "check",
     .help = "makes the arguments (default: `inputs` in the reference's file)")
FLAG(SWITCH, compile, "compile", NULL, "check", .help = "adds torch.compile of the reference")
FLAG(SWITCH, backward, "backward", NULL, "check", .help = "also checks and times the gradients")
FLAG(TEXT, hard, "hard", "KINDS", "check",
     .help = "none, or any of zeros,large,tiny,offsets,signs,ties,outliers,strides; -KIND omits")
FLAG(TEXT, vary, "vary", "NAMES", "check", .help = "the only arguments that hard inputs change")
FLAG(SWITCH, untimed, "untimed", NULL, "check", .help = "only checks, as verify does")
FLAG(TEXT, python, "python", "PROGRAM", "check",
     .help = "the interpreter (default TRUELINE_PYTHON, or else python3)")
ALIAS(TEXT, in, "in", "FILE", "check", .help = "takes the inputs' values from this tensor file")
ALIAS(TEXT, out, "out", "FOLDER", "check",
      .help = "where the inputs of a failure go (default trueline-faults)")
ALIAS(SWITCH, dry_run, "dry-run", NULL, "check",
      .help = "prints these kernels and cases as a suite, for run, gate and minify")
FLAG(SEED, warmup, "warmup", "N", "time", .letter = 'w', .most = 1000000, .is_local = true,
     .help = "untimed runs first (default 1; with --runs, 0)")
FLAG(COUNT, runs, "runs", "N", "time", .letter = 'r', .most = 1000000,
     .help = "exactly this many timed runs of each command")
FLAG(COUNT, min_runs, "min-runs", "N", "time", .letter = 'm', .most = 1000000,
     .help = "at least this many (default 10)")
FLAG(COUNT, max_runs, "max-runs", "N", "time", .letter = 'M', .most = 1000000,
     .help = "at most this many")
FLAG(WORDS, prepare, "prepare", "CMD", "time", .letter = 'p', .values = 1,
     .help = "runs before each run, untimed; give one for all, or one for each")
FLAG(TEXT, setup, "setup", "CMD", "time", .letter = 's', .help = "runs before a command's runs")
FLAG(TEXT, cleanup, "cleanup", "CMD", "time", .letter = 'c', .help = "runs after a command's runs")
FLAG(WORDS, parameter_lists, "parameter-list", "NAME A,B", "time", .letter = 'L', .values = 2,
     .help = "puts each value in place of {NAME}; may be repeated")
FLAG(WORDS, parameter_scan, "parameter-scan", "NAME MIN MAX", "time", .letter = 'P', .values = 3,
     .help = "the same for a range of numbers")
FLAG(TEXT, parameter_step, "parameter-step-size", "STEP", "time", .letter = 'D',
     .help = "the step of that range (default 1)")
FLAG(WORDS, command_names, "command-name", "NAME", "time", .letter = 'n',
     .help = "names a command; may be repeated")
FLAG(TEXT, shell, "shell", "SHELL", "time", .letter = 'S',
     .help = "the shell that runs each command, or none")
ALIAS(TEXT, shell, "no-shell", NULL, "time", .letter = 'N', .implied = "none",
      .help = "the same as --shell none")
FLAG(TEXT, ignore_failure, "ignore-failure", NULL, "time", .letter = 'i', .implied = "all-non-zero",
     .help = "times commands whatever they exit with; with =1,2 only those statuses")
FLAG(TEXT, input, "input", "FILE", "time", .help = "each run's standard input")
FLAG(SWITCH, show_output, "show-output", NULL, "time", .help = "lets the commands print")
FLAG(TEXT, export_json, "export-json", "FILE", "time", .help = "also writes hyperfine's JSON")
FLAG(TEXT, export_csv, "export-csv", "FILE", "time", .help = "also writes hyperfine's CSV")
FLAG(TEXT, export_markdown, "export-markdown", "FILE", "time",
     .help = "also writes hyperfine's Markdown")
FLAG(TEXT, time_unit, "time-unit", "second|millisecond|microsecond", "time", .letter = 'u',
     .help = "the unit in that Markdown")
FLAG(WORDS, backends, "backend", "NAME",
     "profile devices run verify gate compare bisect history apply minify tune",
     .help = "a back end of the suite, a built-in one (cuda:1), torch or a plug-in's path")
FLAG(WORDS, filters, "filter", "GLOB",
     "profile list run verify gate compare bisect history minify tune",
     .help = "only cases that match; plain text matches anywhere; may be repeated")
FLAG(COUNT, threads, "threads", "N",
     "profile list run verify check gate bisect apply minify tune assess convert",
     .help = "threads for every case", .most = 4096)
FLAG(COUNT, rounds, "rounds", "N", "run verify check gate bisect tune",
     .help = "fresh processes per case and back end (default 5)", .most = 10000)
ALIAS(COUNT, rounds, "rounds", "N", "time", .most = 10000,
      .help = "the same as --runs, after one untimed run")
FLAG(DURATION, sustain, "sustain", "TIME", "run",
     .help = "keeps each case running so long, for its rate after heating, latency and energy")
FLAG(TEXT, price, "price", "NUMBER", "run",
     .help = "this machine's price, in any unit, for the work that it does for the money",
     .is_local = true)
FLAG(WORDS, prices, "price", "MACHINE=NUMBER", "report",
     .help = "a machine's price, in place of the stored one; may be repeated")
FLAG(WORDS, set, "set", "NAME=VALUE",
     "profile devices list run verify gate bisect apply minify tune",
     .help = "overrides one of the suite's vars")
FLAG(SEED, seed, "seed", "N", "profile run verify check gate bisect minify tune",
     .help = "seed of the inputs (default 1)", .most = INT64_MAX)
FLAG(SWITCH, build, "build", NULL, "list run verify minify",
     .help = "runs the suite's build steps first", .is_local = true)
FLAG(TEXT, label, "label", "TEXT", "run verify check gate time import",
     .help = "a name by which to find the run")
FLAG(TEXT, commit, "commit", "ID", "import",
     .help = "the commit at which the results were measured")
FLAG(WORDS, higher, "higher", "GLOB", "import",
     .help = "a CSV's columns or benchmarks in which higher is better; may be repeated")
FLAG(WORDS, lower, "lower", "GLOB", "import", .help = "the same, where lower is better")
FLAG(WORDS, keys, "key", "GLOB", "import",
     .help = "a CSV's columns that tell its benchmarks apart; may be repeated")
FLAG(WORDS, ignored, "ignore", "GLOB", "import",
     .help = "a CSV's columns to leave out; may be repeated")
FLAG(TEXT, earlier, "earlier", "replace|keep", "import",
     .help = "what becomes of stored rows for which a CSV has other values")
FLAG(TEXT, encoding, "encoding", "NAME", "import compare report",
     .help = "that of files without a byte order mark, such as windows-1252 (default UTF-8)")
FLAG(TEXT, decimal, "decimal", "point|comma", "import",
     .help = "a CSV's decimal mark, where it is ambiguous")
FLAG(TEXT, machine, "machine", "NAME", "run verify check gate bisect time history import",
     .help = "names the machine (default: its hardware)", .is_local = true)
FLAG(TEXT, commits, "commits", "A..B", "run",
     .help = "builds and measures the commits after A up to B, for the history", .is_local = true)
FLAG(SWITCH, long_table, "long", NULL, "run",
     .help = "prints a line for each result, however many there are", .is_local = true)
FLAG(TEXT, shard, "shard", "I/N", "run verify", .help = "only every Nth case, from the Ith on",
     .is_local = true)
FLAG(SWITCH, slurm, "slurm", NULL, "run verify",
     .help = "runs on the suite's targets, through Slurm", .is_local = true)
FLAG(WORDS, target_names, "target", "NAME", "run verify",
     .help = "only this target; may be repeated", .is_local = true)
FLAG(TEXT, targets, "targets", "FILE", "run verify", .help = "takes the targets from this file",
     .is_local = true)
FLAG(COUNT, split, "split", "N", "run verify",
     .help = "shares the cases among N nodes of each target", .most = TL_MOST_SHARDS,
     .is_local = true)
FLAG(SWITCH, each_node, "each-node", NULL, "run verify",
     .help = "runs the whole suite on each node of each target", .is_local = true)
FLAG(SWITCH, dry_run, "dry-run", NULL, "run verify",
     .help = "prints the jobs instead of submitting them", .is_local = true)
FLAG(SWITCH, detach, "detach", NULL, "run verify collect", .help = "does not wait for the jobs",
     .is_local = true)
FLAG(TEXT, rerun, "rerun", "TASK", "collect",
     .help = "submits a lost task again: its number, or 'lost' for all")
FLAG(SWITCH, cancel, "cancel", NULL, "collect", .help = "cancels the jobs that have not ended")
FLAG(TEXT, suite, "suite", "SUITE", "devices apply", .help = "the suite that defines the back end")
FLAG(TEXT, run, "run", "RUN", "minify",
     .help = "takes the case, back end and seed from a stored run")
FLAG(TEXT, in, "in", "FILE", "apply assess",
     .help = "the tensors to read: .npy, .npz, .safetensors, .pt2, .mtx")
FLAG(TEXT, out, "out", "PATH", "profile report apply minify assess", .help = "where to write")
FLAG(WORDS, renames, "rename", "'OLD -> NEW'", "history report",
     .help = "joins a renamed case or suite to its past; may be repeated")
FLAG(SWITCH, all, "all", NULL, "history export",
     .help = "history: also unchanged series and, in JSON, every value; export: every run")
FLAG(TEXT, baseline, "baseline", "NAME", "report",
     .help = "the back end or machine to compare with")
FLAG(TEXT, plots, "plots", "svg|png|pdf", "report",
     .help = "also writes each plot, with its data and gnuplot script")
FLAG(TEXT, format, "format", "json|jsonl|csv|folded", "export",
     .help = "the format to write (default json)")
FLAG(TEXT, mx, "mx", "FORMAT", "convert", .help = "quantizes to this MX format, such as mxfp4")
FLAG(TEXT, scale, "scale", "RULE", "convert assess", .help = "floor (default), ceil, rceil or even")
FLAG(TEXT, recipe, "recipe", "FILE", "convert",
     .help = "quantizes each tensor to the format that this file gives it")
ALIAS(TEXT, recipe, "recipe", "FILE", "assess",
      .help = "writes the formats that it chose, for convert")
FLAG(TEXT, bits, "bits", "B", "assess",
     .help = "chooses the best formats with this many bits for a weight")
FLAG(TEXT, kl, "kl", "D", "assess",
     .help = "chooses the smallest formats within this KL divergence")
FLAG(TEXT, error, "error", "E", "assess",
     .help = "the same for the output's error, if it is no language model")
FLAG(SWITCH, any_model, "any-model", NULL, "convert",
     .help = "takes a folder whose type of model is not known to load as MX")
FLAG(WORDS, keep, "keep", "PATTERN", "convert assess",
     .help = "leaves tensors alone: a name, a glob or part of a name; may be repeated")
FLAG(SWITCH, dequantize, "dequantize", NULL, "convert",
     .help = "turns MX, FP8 and FP4 tensors into f32")
FLAG(SWITCH, workflow, "workflow", NULL, "init",
     .help = "also writes a workflow that gates each pull request")
FLAG(TEXT, db, "db", "FILE",
     "run verify check collect gate compare bisect time history report import export minify tune",
     .help = "the store (default trueline.db)", .is_local = true, .is_common = true)
FLAG(SWITCH, json, "json", NULL,
     "devices list run verify check collect gate compare bisect time history import apply minify "
     "tune "
     "assess convert inspect profile",
     .help = "prints JSON", .is_local = true, .is_common = true)
FLAG(SWITCH, help, "help", NULL, "", .help = "prints this", .is_local = true, .is_common = true)
