target_sources(command PRIVATE
  exported.c
  file_steps.c
  loaded_case.c
  plain.c
  serve.c
  staged.c
  steps.c
  waiting.c
  whole_device.c
)
