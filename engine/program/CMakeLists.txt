target_sources(trueline PRIVATE
  binding.c emit.c expression.c fuse.c model.c outline.c promotion.c recipe.c session.c signature.c
  sizes.c views.c walk.c weights.c
  operators/arguments.c operators/assembly.c operators/attention.c operators/control.c
  operators/creation.c operators/einsum.c
  operators/indexing.c operators/numbers.c operators/pointwise.c
  operators/products.c operators/reductions.c operators/shapes.c operators/table.c
  operators/recurrent.c operators/resampling.c operators/windows.c)

if(LIBZIP_FOUND)
  tl_add_test(program LIBRARIES PkgConfig::FORMATS_JSONC
    SOURCES tests/damage.c tests/expression.c tests/sample.c tests/sessions.c)
endif()
