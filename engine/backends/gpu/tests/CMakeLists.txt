add_library(gpu-altered MODULE altered.c)
target_link_libraries(gpu-altered PRIVATE opencl-driver)
target_include_directories(gpu-altered SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
set_target_properties(gpu-altered PROPERTIES PREFIX "" OUTPUT_NAME altered
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

find_file(OCLGRIND_ICD liboclgrind-rt-icd.so PATHS /usr/lib /usr/local/lib PATH_SUFFIXES oclgrind)
tl_add_test(gpu LIBRARIES checks LABELS gpu
  SOURCES ${PROJECT_SOURCE_DIR}/engine/tests/eigh/eigh_rig.c rig.c kernels.c streams.c oclgrind.c
    alignment.c)
target_sources(test-gpu PRIVATE ${PROJECT_SOURCE_DIR}/engine/tests/mx/mx_rig.c)
target_sources(test-gpu PRIVATE ${PROJECT_SOURCE_DIR}/engine/tests/tensor/tensor_rig.c tensor_ops.c)
target_sources(test-gpu PRIVATE ${PROJECT_SOURCE_DIR}/engine/tests/optimizers/optimizer_rig.c optimizers.c)
target_sources(test-gpu PRIVATE ${PROJECT_SOURCE_DIR}/engine/products/tests/rig.c products.c)
target_compile_definitions(test-gpu PRIVATE TL_OCLGRIND_ICD="${OCLGRIND_ICD}")
add_dependencies(test-gpu gpu-altered)

add_test(NAME eigh-opencl COMMAND test-eigh)
set_tests_properties(eigh-opencl PROPERTIES
  LABELS gpu TIMEOUT 600 ENVIRONMENT TRUELINE_TEST_DEVICES=opencl)
set_property(TEST gpu eigh-opencl APPEND PROPERTY ENVIRONMENT
  POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache)

add_test(NAME linear-opencl COMMAND test-linear --jobs 1 --filter "@(linear|matmul)/*")
set_tests_properties(linear-opencl PROPERTIES LABELS gpu TIMEOUT 600 ENVIRONMENT
  "TRUELINE_TEST_DEVICES=opencl;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache")

add_test(NAME mx-opencl COMMAND test-mx --filter "mx/*")
set_tests_properties(mx-opencl PROPERTIES LABELS gpu TIMEOUT 600 ENVIRONMENT
  "TRUELINE_TEST_DEVICES=opencl;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache")

add_test(NAME tensor-ops-opencl COMMAND test-tensor-ops --jobs 1 --filter "!(cpu)/*")
set_tests_properties(tensor-ops-opencl PROPERTIES LABELS gpu TIMEOUT 600 ENVIRONMENT
  "TRUELINE_TEST_DEVICES=opencl;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache")

add_test(NAME optimizers-opencl COMMAND test-optimizers --filter "optimizers/*")
set_tests_properties(optimizers-opencl PROPERTIES LABELS gpu TIMEOUT 600 ENVIRONMENT
  "TRUELINE_TEST_DEVICES=opencl;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache")

add_test(NAME attention-opencl COMMAND test-attention --jobs 1 --filter "!(cpu)/*")
set_tests_properties(attention-opencl PROPERTIES LABELS gpu TIMEOUT 600 ENVIRONMENT
  "TRUELINE_TEST_DEVICES=opencl;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache")

tl_add_test(gpu-wide LIBRARIES checks LABELS gpu
  SOURCES wide.c ${PROJECT_SOURCE_DIR}/engine/tests/mx/mx_rig.c
    ${PROJECT_SOURCE_DIR}/engine/tests/tensor/tensor_rig.c ${PROJECT_SOURCE_DIR}/engine/products/tests/rig.c)
set_property(TEST gpu-wide APPEND PROPERTY ENVIRONMENT
  POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache)
