target_sources(command PRIVATE
  bisect.c
  check.c
  figures.c
  findings.c
  gate.c
  intended.c
  matching.c
  needs.c
  own_folder.c
  placement.c
  rules.c
  schedule.c
)
