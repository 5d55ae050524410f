add_library(
  heddle_core OBJECT
  by_hand_events.c
  by_hand_memory.c
  by_hand_streams.c
  call.c
  copy_route.c
  copy_run.c
  cuda_nccl.c
  error.c
  heap.c
  host_backend.c
  host_blocks.c
  host_streams.c
  ipc_counter.c
  ipc_memory.c
  ipc_segment.c
  issue.c
  links.c
  memory_pool.c
  model.c
  model_costs.c
  observe/calls.c
  observe/conflicts.c
  observe/lent.c
  observe/note.c
  observe/observer.c
  observe/ops.c
  observe/reports.c
  observe/shadow.c
  observe/strands.c
  observe/wording.c
  offload.c
  offload_gate.c
  offload_image.c
  op.c
  os.c
  progress.c
  slots.c
  spec.c
  stream.c
  stuck.c
  team.c
  team_thread.c
  thread_pool.c
  topology_bind.c
  topology_nvml.c
  trace/analysis.c
  trace/lanes.c
  trace/log.c
  trace/snapshot.c
  trace/timing.c
  trace/write.c
  tracker.c
  worker.c)
include(trace/formats.cmake)
target_include_directories(heddle_core PUBLIC include .)
target_compile_definitions(heddle_core PUBLIC _GNU_SOURCE HD_NO_SOURCE_LINES PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(heddle_core PUBLIC Threads::Threads PRIVATE OpenMP::OpenMP_C)
set_target_properties(heddle_core PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(heddle_core PRIVATE -mprfchw) # without it, a prefetch for writing only reads
endif()

# Only its header is needed here: the library is loaded at run time.
find_path(HEDDLE_HWLOC_INCLUDE_DIR hwloc.h DOC "The folder of hwloc.h")
include(CheckCSourceCompiles)
if(HEDDLE_HWLOC_INCLUDE_DIR)
  set(CMAKE_REQUIRED_INCLUDES ${HEDDLE_HWLOC_INCLUDE_DIR})
  set(CMAKE_REQUIRED_QUIET ON)
  unset(HEDDLE_HAVE_HWLOC CACHE)
  check_c_source_compiles(
    "#include <hwloc.h>
     _Static_assert(HWLOC_API_VERSION >= 0x20100 && HWLOC_API_VERSION < 0x30000, \"libhwloc.so.15\");
     int main(void) { return 0; }"
    HEDDLE_HAVE_HWLOC)
endif()
heddle_optional(hwloc HEDDLE_HAVE_HWLOC "install libhwloc-dev, 2.1 or later")
if(HEDDLE_HAVE_HWLOC)
  target_sources(heddle_core PRIVATE hwloc_file.c hwloc_library.c)
  target_include_directories(heddle_core SYSTEM PRIVATE ${HEDDLE_HWLOC_INCLUDE_DIR})
else()
  target_sources(heddle_core PRIVATE hwloc_absent.c)
endif()

if(HEDDLE_HAVE_CUDA)
  target_sources(heddle_core PRIVATE cuda_backend.c cuda_devices.c cuda_driver.c cuda_foreign.c cuda_graphs.c cuda_ipc.c cuda_machine.c cuda_managed.c cuda_nvtx.c cuda_peers.c offload_cuda.c)
  target_link_libraries(heddle_core PRIVATE CUDA::cudart_static)
else()
  target_sources(heddle_core PRIVATE cuda_absent.c offload_absent.c)
endif()
