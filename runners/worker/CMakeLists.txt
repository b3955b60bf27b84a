target_sources(command PRIVATE
  exchange.c
  execute.c
  shared_case.c
  survey.c
  tuning_cache.c
  worker.c
)
