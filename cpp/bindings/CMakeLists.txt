find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core MODULE NO_EXTRAS ${sources})
# The bindings hold no hot loop, so they are optimised for build time.
if(REGNET_SANITIZE)
  target_compile_options(_core PRIVATE -O0)
else()
  target_compile_options(_core PRIVATE -O1)
endif()
target_precompile_headers(_core PRIVATE <pybind11/numpy.h> <pybind11/pybind11.h> <pybind11/stl.h>)
target_link_libraries(_core PRIVATE regnet::core $<TARGET_NAME_IF_EXISTS:regnet_cuda>)
install(TARGETS _core LIBRARY DESTINATION regnet_fast/kernels)
