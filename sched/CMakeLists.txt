add_library(
  heddle_sched OBJECT
  acquire.c
  array.c
  array_submit.c
  bind.c
  body.c
  collective.c
  collective_barrier.c
  collective_copies.c
  collective_moves.c
  collective_nccl.c
  collective_plan.c
  collective_streams.c
  cuda_interop.c
  data.c
  emit.c
  estimate.c
  eviction.c
  graph.c
  group.c
  histogram.c
  partition.c
  pipeline.c
  pipeline_items.c
  placement.c
  reduce.c
  replicas.c
  runtime.c
  shares.c
  state.c
  steps.c
  submit.c
  task.c
  views.c
  waiting.c
  working_set.c)
target_include_directories(heddle_sched PUBLIC include)
target_link_libraries(heddle_sched PUBLIC heddle_core)
set_target_properties(heddle_sched PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
