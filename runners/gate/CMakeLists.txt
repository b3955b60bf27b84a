target_sources(command PRIVATE
  bisect.c
  check.c
  explain.c
  figures.c
  findings.c
  gate.c
  intended.c
  matching.c
  needs.c
  next_step.c
  own_folder.c
  placement.c
  rules.c
  schedule.c
)
