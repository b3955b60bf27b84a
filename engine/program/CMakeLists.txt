target_sources(trueline PRIVATE
  lowering/emit.c lowering/expression.c lowering/filters.c lowering/fuse.c lowering/promotion.c
  lowering/recipe.c lowering/sizes.c lowering/views.c lowering/weights.c
  operators/arguments.c operators/assembly.c operators/attention.c operators/control.c
  operators/creation.c operators/einsum.c operators/indexing.c operators/numbers.c
  operators/pointwise.c operators/products.c operators/recurrent.c operators/reductions.c
  operators/resampling.c operators/shapes.c operators/table.c operators/walk.c operators/windows.c
  operators/privacy.c
  passes/endings.c passes/idioms.c passes/masks.c passes/packing.c passes/passes.c
  model/binding.c model/model.c model/outline.c model/session.c model/signature.c)

tl_add_test(program LIBRARIES PkgConfig::JSON_C
  SOURCES tests/damage.c tests/expression.c tests/sample.c tests/sessions.c)
