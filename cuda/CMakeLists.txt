if(NOT REGNET_CUDA)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cu)

if(REGNET_CUDA STREQUAL "SHIM")
  add_library(regnet_cuda STATIC ${sources} shim/blocks.cpp shim/fiber.cpp shim/runtime.cpp)
  target_include_directories(regnet_cuda PRIVATE shim)
  target_compile_options(regnet_cuda PRIVATE -fno-strict-aliasing -Wno-unknown-pragmas)
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  # The scheduler stands for the hardware: ThreadSanitizer must see the kernels' accesses, not its own.
  if(REGNET_SANITIZE STREQUAL "thread")
    set_source_files_properties(shim/blocks.cpp shim/fiber.cpp PROPERTIES
      COMPILE_OPTIONS "-fno-sanitize=thread;-DREGNET_SHIM_TSAN")
  endif()
else()
  if(REGNET_CUDA STREQUAL "AUTO")
    include(CheckLanguage)
    check_language(CUDA)
    if(NOT CMAKE_CUDA_COMPILER)
      message(STATUS "regnet: no working nvcc, so building for the CPU only")
      return()
    endif()
  endif()
  enable_language(CUDA)
  if(REGNET_CUDA STREQUAL "AUTO" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.0)
    message(STATUS "regnet: nvcc is older than 12.0, so building for the CPU only")
    return()
  endif()
  set(REGNET_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "Machine code, and PTX for later cards")
  add_library(regnet_cuda STATIC ${sources})
  set_target_properties(regnet_cuda PROPERTIES
    CUDA_ARCHITECTURES "${REGNET_CUDA_ARCHITECTURES}"
    CUDA_RUNTIME_LIBRARY None
    CUDA_STANDARD 20
    CUDA_VISIBILITY_PRESET hidden)
  target_compile_options(regnet_cuda PRIVATE --default-stream=per-thread --expt-relaxed-constexpr)
  # A static runtime lets the module load on machines without a driver.
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(regnet_cuda PRIVATE CUDA::cudart_static)
endif()

add_library(regnet::cuda ALIAS regnet_cuda)
target_include_directories(regnet_cuda PUBLIC include PRIVATE src ../cpp/src)
target_compile_definitions(regnet_cuda PUBLIC REGNET_WITH_CUDA)
target_link_libraries(regnet_cuda PUBLIC regnet::core)
