target_sources(command PRIVATE
  check.c
  code_hash.c
  dropped.c
  figures.c
  findings.c
  gate.c
  matching.c
  needs.c
  own_folder.c
  rules.c
  schedule.c
  search.c
)
