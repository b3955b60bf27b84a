target_sources(command PRIVATE
  allotment.c
  assess.c
  trial_model.c
)
