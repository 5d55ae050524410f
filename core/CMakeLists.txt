add_library(
  heddle_core OBJECT
  by_hand_events.c
  by_hand_memory.c
  by_hand_streams.c
  call.c
  copy_route.c
  copy_run.c
  error.c
  heap.c
  host_backend.c
  host_streams.c
  issue.c
  links.c
  memory_pool.c
  op.c
  os.c
  progress.c
  slots.c
  spec.c
  stream.c
  team.c
  team_thread.c
  thread_pool.c
  tracker.c
  worker.c)
target_include_directories(heddle_core PUBLIC include .)
target_compile_definitions(heddle_core PUBLIC _GNU_SOURCE PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(heddle_core PUBLIC Threads::Threads PRIVATE OpenMP::OpenMP_C)
set_target_properties(heddle_core PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(heddle_core PRIVATE -mprfchw) # without it, a prefetch for writing only reads
endif()

if(HEDDLE_HAVE_CUDA)
  target_sources(heddle_core PRIVATE cuda_backend.c cuda_devices.c cuda_driver.c cuda_foreign.c cuda_managed.c cuda_peers.c)
  target_link_libraries(heddle_core PRIVATE CUDA::cudart_static)
else()
  target_sources(heddle_core PRIVATE cuda_absent.c)
endif()
