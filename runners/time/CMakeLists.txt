target_sources(command PRIVATE
  commands.c
  exports.c
  parameters.c
  setup.c
  timing.c
  words.c
)
