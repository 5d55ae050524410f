add_library(
  heddle_sched OBJECT
  acquire.c
  bind.c
  body.c
  cuda_interop.c
  data.c
  estimate.c
  graph.c
  group.c
  histogram.c
  pipeline.c
  pipeline_items.c
  placement.c
  replicas.c
  runtime.c
  state.c
  submit.c
  task.c
  waiting.c)
target_include_directories(heddle_sched PUBLIC include)
target_link_libraries(heddle_sched PUBLIC heddle_core)
set_target_properties(heddle_sched PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
