target_sources(command PRIVATE
  bouts.c
  code_hash.c
  dropped.c
  findings.c
  gate.c
  own_folder.c
  pairing.c
  schedule.c
  search.c
  worker_bout.c
)
