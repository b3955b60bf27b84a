target_sources(command PRIVATE
  bouts.c
  code_hash.c
  dropped.c
  findings.c
  gate.c
  git.c
  own_folder.c
  pairing.c
  schedule.c
  search.c
  side.c
  worker_bout.c
)
