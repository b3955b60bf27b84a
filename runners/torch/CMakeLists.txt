# This folder has no __init__.py, so that it can never be imported in place of PyTorch.
foreach(folder . trueline_kernel trueline_torch trueline_torch/operations)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.py)
  tl_add_data(torch/${folder} ${sources})
endforeach()
