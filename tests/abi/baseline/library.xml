<abi-corpus version='2.1' soname='libheddle.so.1'>
<elf-function-symbols>
<elf-symbol name='hd_acquire' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_algorithm_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_alloc_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_args' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_array_create_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_array_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_array_gather' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_array_scatter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_array_submit_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_builtin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_bytes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_call_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_call_omp_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_check_report' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_collective_algorithm_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_collective_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_collective_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_create_across_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_create_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_cuda_acquire' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_cuda_event_task' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_cuda_release' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_cuda_stream' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_device_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_event_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_event_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_event_elapsed' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_event_query' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_event_sync' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_fail' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_fill' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_flush' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_forget_copies' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_group_cancel' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_group_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_group_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_group_wait' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_here' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_host_touch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ipc_alloc_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ipc_event_create_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ipc_event_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ipc_event_import' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ipc_import' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ipc_submit_record_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ipc_submit_wait_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_item_args' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_item_index' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_last_error' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_mem_alloc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_mem_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_mem_set_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_on_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_on_host' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_on_rank' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_operation_register_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_partition_create_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_partition_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_pipeline_close' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_pipeline_create_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_pipeline_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_pipeline_measure_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_pipeline_pop_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_pipeline_push_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_pipeline_try_pop_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_pipeline_try_push_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_policy_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_prefetch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ptr' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_rank' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_rank_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ranks_route' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_ranks_trace_take' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_read' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_read_in_place' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_recording_begin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_recording_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_recording_end' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_recording_set_args' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_recording_set_named_args' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_reduce' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_release' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_replay' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_runtime_team' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_rw' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_scratch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_set_bytes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_set_owner' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_shard_of' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_shard_use' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_shares' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_state_of' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_state_register_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_status_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_barrier' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_copy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_fill' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_launch_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_prefetch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_query' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_record' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_set_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_sync' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_stream_wait' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_submit_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_task_query' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_task_wait' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_counters_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_create_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_device_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_device_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_enable_peer' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_link_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_seconds' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_set_timeout' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_team_sync' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_trace_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_trace_take' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_trace_write' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_try_submit_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_unwrap_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_view_of' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_wait' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_wrap_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
<elf-symbol name='hd_write' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
</elf-function-symbols>
<abi-instr address-size='64' path='core/by_hand_events.c'>
<type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
<enum-decl name='hd_status' id='cb724a93'>
<underlying-type type-id='9cac1fee'/>
<enumerator name='HD_OK' value='0'/>
<enumerator name='HD_BUSY' value='1'/>
<enumerator name='HD_END' value='2'/>
<enumerator name='HD_ERR_INVALID' value='3'/>
<enumerator name='HD_ERR_STALE' value='4'/>
<enumerator name='HD_ERR_MEMORY' value='5'/>
<enumerator name='HD_ERR_UNSUPPORTED' value='6'/>
<enumerator name='HD_ERR_DEVICE' value='7'/>
<enumerator name='HD_ERR_TASK' value='8'/>
<enumerator name='HD_ERR_SKIPPED' value='9'/>
<enumerator name='HD_ERR_CANCELLED' value='10'/>
<enumerator name='HD_ERR_DEADLOCK' value='11'/>
<enumerator name='HD_ERR_TIMEOUT' value='12'/>
<enumerator name='HD_ERR_CHECK' value='13'/>
</enum-decl>
<type-decl name='int' size-in-bits='32' id='95e97e5e'/>
<class-decl name='hd_event' size-in-bits='64' is-struct='yes' id='13167c76'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<class-decl name='hd_stream' size-in-bits='64' is-struct='yes' id='724008a2'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
<typedef-decl name='hd_event' type-id='13167c76' id='2da1c65f'/>
<typedef-decl name='hd_status' type-id='cb724a93' id='476321af'/>
<typedef-decl name='hd_stream' type-id='724008a2' id='ec871725'/>
<typedef-decl name='hd_team' type-id='30153d3b' id='f7f46acc'/>
<typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
<type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
<type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
<pointer-type-def type-id='a0eb0f08' id='7408d286'/>
<pointer-type-def type-id='2da1c65f' id='82556f1c'/>
<pointer-type-def type-id='f7f46acc' id='ae72cfbb'/>
<function-decl name='hd_event_create' elf-symbol-id='hd_event_create'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='82556f1c'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_event_destroy' elf-symbol-id='hd_event_destroy'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='2da1c65f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_record' elf-symbol-id='hd_stream_record'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<parameter type-id='2da1c65f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_wait' elf-symbol-id='hd_stream_wait'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<parameter type-id='2da1c65f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_event_query' elf-symbol-id='hd_event_query'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='2da1c65f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_event_sync' elf-symbol-id='hd_event_sync'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='2da1c65f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_event_elapsed' elf-symbol-id='hd_event_elapsed'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='2da1c65f'/>
<parameter type-id='2da1c65f'/>
<parameter type-id='7408d286'/>
<return type-id='476321af'/>
</function-decl>
<class-decl name='hd_team' is-struct='yes' is-declaration-only='yes' id='30153d3b'/>
</abi-instr>
<abi-instr address-size='64' path='core/by_hand_memory.c'>
<type-decl name='char' size-in-bits='8' id='a84c031d'/>
<typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
<typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
<typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
<type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
<qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
<pointer-type-def type-id='9b45d938' id='80f4b756'/>
<pointer-type-def type-id='48b5725f' id='eaa32e2f'/>
<pointer-type-def type-id='eaa32e2f' id='63e171df'/>
<type-decl name='void' id='48b5725f'/>
<function-decl name='hd_mem_alloc' elf-symbol-id='hd_mem_alloc'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='63e171df'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_mem_free' elf-symbol-id='hd_mem_free'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='eaa32e2f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_mem_set_name' elf-symbol-id='hd_mem_set_name'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='80f4b756'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_host_touch' elf-symbol-id='hd_host_touch'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='8f92235e'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_copy' elf-symbol-id='hd_stream_copy'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_fill' elf-symbol-id='hd_stream_fill'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_prefetch' elf-symbol-id='hd_stream_prefetch'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='95e97e5e'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='core/by_hand_streams.c'>
<array-type-def dimensions='1' type-id='6a410598' size-in-bits='1536' id='03ec2af1'>
<subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
</array-type-def>
<class-decl name='hd_launch_desc' size-in-bits='2112' is-struct='yes' id='dbe16de7'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='cpu' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='cuda' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='args' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='args_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='touches' type-id='03ec2af1'/>
</data-member>
<data-member layout-offset-in-bits='1856'>
<var-decl name='more_touches' type-id='8a8baa06'/>
</data-member>
<data-member layout-offset-in-bits='1920'>
<var-decl name='more_touch_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='1984'>
<var-decl name='cost' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='2048'>
<var-decl name='share' type-id='a0eb0f08'/>
</data-member>
</class-decl>
<class-decl name='hd_touch' size-in-bits='192' is-struct='yes' id='b1e4771d'>
<data-member layout-offset-in-bits='0'>
<var-decl name='memory' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='mode' type-id='9c313c2d'/>
</data-member>
</class-decl>
<typedef-decl name='hd_body' type-id='d0088811' id='1754b235'/>
<typedef-decl name='hd_call' type-id='118104de' id='f2162669'/>
<typedef-decl name='hd_launch_desc' type-id='dbe16de7' id='87d334b6'/>
<typedef-decl name='hd_touch' type-id='b1e4771d' id='6a410598'/>
<qualified-type-def type-id='f2162669' const='yes' id='a6984079'/>
<pointer-type-def type-id='a6984079' id='94ad42a9'/>
<qualified-type-def type-id='87d334b6' const='yes' id='9d55c406'/>
<pointer-type-def type-id='9d55c406' id='da03d144'/>
<qualified-type-def type-id='ec871725' const='yes' id='14b58395'/>
<pointer-type-def type-id='14b58395' id='58be65ad'/>
<qualified-type-def type-id='6a410598' const='yes' id='d5618988'/>
<pointer-type-def type-id='d5618988' id='8a8baa06'/>
<pointer-type-def type-id='ec871725' id='57e196f0'/>
<pointer-type-def type-id='5c6c22ed' id='d0088811'/>
<function-decl name='hd_stream_create' elf-symbol-id='hd_stream_create'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='57e196f0'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_set_name' elf-symbol-id='hd_stream_set_name'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<parameter type-id='80f4b756'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_destroy' elf-symbol-id='hd_stream_destroy'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_launch_sized' elf-symbol-id='hd_stream_launch_sized'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<parameter type-id='da03d144'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_query' elf-symbol-id='hd_stream_query'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_sync' elf-symbol-id='hd_stream_sync'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='ec871725'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_team_sync' elf-symbol-id='hd_team_sync'>
<parameter type-id='ae72cfbb'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_stream_barrier' elf-symbol-id='hd_stream_barrier'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='58be65ad'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<class-decl name='hd_call' is-struct='yes' is-declaration-only='yes' id='118104de'/>
<function-type id='5c6c22ed'>
<parameter type-id='94ad42a9'/>
<return type-id='95e97e5e'/>
</function-type>
</abi-instr>
<abi-instr address-size='64' path='core/call.c'>
<pointer-type-def type-id='20f43441' id='075513f9'/>
<class-decl name='CUstream_st' is-struct='yes' is-declaration-only='yes' id='20f43441'/>
<type-decl name='variadic parameter type' id='2c1145c5'/>
<function-decl name='hd_fail' elf-symbol-id='hd_fail'>
<parameter type-id='94ad42a9'/>
<parameter type-id='80f4b756'/>
<parameter is-variadic='yes'/>
<return type-id='95e97e5e'/>
</function-decl>
<function-decl name='hd_args' elf-symbol-id='hd_args'>
<parameter type-id='94ad42a9'/>
<return type-id='eaa32e2f'/>
</function-decl>
<function-decl name='hd_call_device' elf-symbol-id='hd_call_device'>
<parameter type-id='94ad42a9'/>
<return type-id='95e97e5e'/>
</function-decl>
<function-decl name='hd_call_omp_device' elf-symbol-id='hd_call_omp_device'>
<parameter type-id='94ad42a9'/>
<return type-id='95e97e5e'/>
</function-decl>
<function-decl name='hd_cuda_stream' elf-symbol-id='hd_cuda_stream'>
<parameter type-id='94ad42a9'/>
<return type-id='075513f9'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='core/error.c'>
<function-decl name='hd_version' elf-symbol-id='hd_version'>
<return type-id='80f4b756'/>
</function-decl>
<function-decl name='hd_last_error' elf-symbol-id='hd_last_error'>
<return type-id='80f4b756'/>
</function-decl>
<function-decl name='hd_status_name' elf-symbol-id='hd_status_name'>
<parameter type-id='476321af'/>
<return type-id='80f4b756'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='core/links.c'>
<class-decl name='hd_link' size-in-bits='192' is-struct='yes' id='62287ef2'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='gbps' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='kind' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='160'>
<var-decl name='peer_access' type-id='3ff5601b'/>
</data-member>
</class-decl>
<typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
<typedef-decl name='hd_link' type-id='62287ef2' id='654df029'/>
<typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
<qualified-type-def type-id='f7f46acc' const='yes' id='8da1edbc'/>
<pointer-type-def type-id='8da1edbc' id='8be90322'/>
<pointer-type-def type-id='654df029' id='ec1ebf10'/>
<function-decl name='hd_team_link_sized' elf-symbol-id='hd_team_link_sized'>
<parameter type-id='8be90322'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='ec1ebf10'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_team_enable_peer' elf-symbol-id='hd_team_enable_peer'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='95e97e5e'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='core/observe/note.c'>
<function-decl name='hd_here' elf-symbol-id='hd_here'>
<parameter type-id='80f4b756'/>
<parameter type-id='95e97e5e'/>
<return type-id='48b5725f'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='core/observe/reports.c'>
<array-type-def dimensions='1' type-id='3ff5601b' size-in-bits='96' id='e86b43ed'>
<subrange length='3' type-id='f0981eeb' id='56f209d2'/>
</array-type-def>
<class-decl name='hd_report' size-in-bits='256' is-struct='yes' id='46a128c0'>
<data-member layout-offset-in-bits='0'>
<var-decl name='text' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='times' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='mistake' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='160'>
<var-decl name='reserved' type-id='e86b43ed'/>
</data-member>
</class-decl>
<typedef-decl name='hd_report' type-id='46a128c0' id='8d8496ab'/>
<pointer-type-def type-id='8d8496ab' id='f5fb67f6'/>
<function-decl name='hd_check_report' elf-symbol-id='hd_check_report'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='f5fb67f6'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='core/team.c'>
<array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1024' id='e3204322'>
<subrange length='128' type-id='f0981eeb' id='1eb1687a'/>
</array-type-def>
<class-decl name='hd_config' size-in-bits='896' is-struct='yes' id='67ddfc74'>
<data-member layout-offset-in-bits='0'>
<var-decl name='devices' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='memory_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='shuffle' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='host_threads' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='224'>
<var-decl name='window' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='flags' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='policy' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='weights' type-id='a6370261'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='weight_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='choose' type-id='3c78d7ac'/>
</data-member>
<data-member layout-offset-in-bits='576'>
<var-decl name='choose_context' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='640'>
<var-decl name='trace' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='704'>
<var-decl name='trace_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='768'>
<var-decl name='timeout' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='832'>
<var-decl name='model' type-id='685e04e0'/>
</data-member>
</class-decl>
<class-decl name='hd_counters' size-in-bits='1408' is-struct='yes' id='a367cfdb'>
<data-member layout-offset-in-bits='0'>
<var-decl name='tasks_submitted' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='tasks_done' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='tasks_failed' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='tasks_skipped' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='bytes_to_device' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='bytes_to_host' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='bytes_pageable' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='bytes_peer' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='bytes_staged' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='576'>
<var-decl name='waits_issued' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='640'>
<var-decl name='waits_elided' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='704'>
<var-decl name='memory_bytes' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='768'>
<var-decl name='peak_memory_bytes' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='832'>
<var-decl name='evictions' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='896'>
<var-decl name='bytes_evicted' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='960'>
<var-decl name='batches' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1024'>
<var-decl name='graph_launches' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1088'>
<var-decl name='captures' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1152'>
<var-decl name='messages_sent' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1216'>
<var-decl name='messages_received' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1280'>
<var-decl name='bytes_sent' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1344'>
<var-decl name='bytes_received' type-id='9c313c2d'/>
</data-member>
</class-decl>
<class-decl name='hd_device_info' size-in-bits='1344' is-struct='yes' id='bd42da11'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='e3204322'/>
</data-member>
<data-member layout-offset-in-bits='1024'>
<var-decl name='memory_bytes' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1088'>
<var-decl name='peers' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1152'>
<var-decl name='kind' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='1184'>
<var-decl name='gpu' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='1216'>
<var-decl name='multiprocessors' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='1248'>
<var-decl name='compute_capability' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='1280'>
<var-decl name='numa_node' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='1312'>
<var-decl name='reserved' type-id='3ff5601b'/>
</data-member>
</class-decl>
<class-decl name='hd_model' size-in-bits='768' is-struct='yes' id='5bdb4817'>
<data-member layout-offset-in-bits='0'>
<var-decl name='launch_us' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='copy_latency_us' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='upload_gbps' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='download_gbps' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='peer_gbps' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='duplex_gbps' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='pageable_gbps' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='dry_run' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='reserved' type-id='85c64d26'/>
</data-member>
</class-decl>
<typedef-decl name='hd_config' type-id='67ddfc74' id='154be387'/>
<typedef-decl name='hd_counters' type-id='a367cfdb' id='416458b0'/>
<typedef-decl name='hd_device_info' type-id='bd42da11' id='b8aedad8'/>
<typedef-decl name='hd_model' type-id='5bdb4817' id='dd81f31a'/>
<array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='256' id='85c64d26'>
<subrange length='4' type-id='f0981eeb' id='16fe7105'/>
</array-type-def>
<qualified-type-def type-id='a0eb0f08' const='yes' id='c80c3491'/>
<pointer-type-def type-id='c80c3491' id='a6370261'/>
<qualified-type-def type-id='5430a7f9' const='yes' id='e434b726'/>
<pointer-type-def type-id='e434b726' id='4afc27e4'/>
<qualified-type-def type-id='154be387' const='yes' id='8452b697'/>
<pointer-type-def type-id='8452b697' id='0b35ab87'/>
<qualified-type-def type-id='dd81f31a' const='yes' id='82b8738a'/>
<pointer-type-def type-id='82b8738a' id='685e04e0'/>
<pointer-type-def type-id='416458b0' id='ecd502eb'/>
<pointer-type-def type-id='b8aedad8' id='91cceaa9'/>
<pointer-type-def type-id='ae72cfbb' id='2fbcc143'/>
<pointer-type-def type-id='9abde722' id='3c78d7ac'/>
<class-decl name='hd_choice' is-struct='yes' is-declaration-only='yes' id='5430a7f9'/>
<function-decl name='hd_team_create_sized' elf-symbol-id='hd_team_create_sized'>
<parameter type-id='0b35ab87'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='2fbcc143'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_team_destroy' elf-symbol-id='hd_team_destroy'>
<parameter type-id='ae72cfbb'/>
<return type-id='48b5725f'/>
</function-decl>
<function-decl name='hd_team_device_count' elf-symbol-id='hd_team_device_count'>
<parameter type-id='8be90322'/>
<return type-id='95e97e5e'/>
</function-decl>
<function-decl name='hd_team_seconds' elf-symbol-id='hd_team_seconds'>
<parameter type-id='ae72cfbb'/>
<return type-id='a0eb0f08'/>
</function-decl>
<function-decl name='hd_team_set_timeout' elf-symbol-id='hd_team_set_timeout'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='a0eb0f08'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_team_device_sized' elf-symbol-id='hd_team_device_sized'>
<parameter type-id='8be90322'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='91cceaa9'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_team_counters_sized' elf-symbol-id='hd_team_counters_sized'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='ecd502eb'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-type id='9abde722'>
<parameter type-id='eaa32e2f'/>
<parameter type-id='4afc27e4'/>
<return type-id='95e97e5e'/>
</function-type>
</abi-instr>
<abi-instr address-size='64' path='core/trace/snapshot.c'>
<type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
<class-decl name='hd_trace' size-in-bits='896' is-struct='yes' id='fdfbf907'>
<data-member layout-offset-in-bits='0'>
<var-decl name='ops' type-id='d0029092'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='op_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='lanes' type-id='5d9f44b1'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='lane_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='devices' type-id='d59ab829'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='device_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='start_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='end_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='ops_dropped' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='576'>
<var-decl name='is_modelled' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='640'>
<var-decl name='reserved' type-id='85c64d26'/>
</data-member>
</class-decl>
<class-decl name='hd_trace_device' size-in-bits='384' is-struct='yes' id='3a6c0c22'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='busy_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='copy_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='hidden_copy_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='rank' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='288'>
<var-decl name='first_of_rank' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='reserved' type-id='81bb0de7'/>
</data-member>
</class-decl>
<class-decl name='hd_trace_edge' size-in-bits='192' is-struct='yes' id='71d62c5d'>
<data-member layout-offset-in-bits='0'>
<var-decl name='datum' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='bytes' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='from' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='160'>
<var-decl name='need' type-id='149c6638'/>
</data-member>
<data-member layout-offset-in-bits='176'>
<var-decl name='means' type-id='149c6638'/>
</data-member>
</class-decl>
<class-decl name='hd_trace_lane' size-in-bits='256' is-struct='yes' id='77df571a'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='device' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='96'>
<var-decl name='is_stream' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='rank' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='160'>
<var-decl name='reserved' type-id='6f7eb9e8'/>
</data-member>
</class-decl>
<class-decl name='hd_trace_member' size-in-bits='192' is-struct='yes' id='c4fac37a'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='start_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='end_ns' type-id='9da381c4'/>
</data-member>
</class-decl>
<class-decl name='hd_trace_op' size-in-bits='1152' is-struct='yes' id='38264d4f'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='source' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='purpose' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='failure' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='edges' type-id='dbdb32bc'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='edge_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='members' type-id='33037041'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='member_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='emitted_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='576'>
<var-decl name='start_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='640'>
<var-decl name='end_ns' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='704'>
<var-decl name='bytes' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='768'>
<var-decl name='kind' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='800'>
<var-decl name='lane' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='832'>
<var-decl name='from' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='864'>
<var-decl name='to' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='896'>
<var-decl name='delay' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='928'>
<var-decl name='delayed_by' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='960'>
<var-decl name='flags' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='992'>
<var-decl name='message' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='1024'>
<var-decl name='reserved' type-id='6f6d70c7'/>
</data-member>
</class-decl>
<typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
<typedef-decl name='__uint16_t' type-id='f0981eed' id='253c2d2a'/>
<typedef-decl name='hd_trace' type-id='fdfbf907' id='846f5a6e'/>
<typedef-decl name='hd_trace_device' type-id='3a6c0c22' id='f3ddcbe9'/>
<typedef-decl name='hd_trace_edge' type-id='71d62c5d' id='d9636dce'/>
<typedef-decl name='hd_trace_lane' type-id='77df571a' id='eaca5fd1'/>
<typedef-decl name='hd_trace_member' type-id='c4fac37a' id='2b5c40a1'/>
<typedef-decl name='hd_trace_op' type-id='38264d4f' id='d51b95bc'/>
<typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
<typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
<array-type-def dimensions='1' type-id='8f92235e' size-in-bits='96' id='6f7eb9e8'>
<subrange length='3' type-id='f0981eeb' id='56f209d2'/>
</array-type-def>
<array-type-def dimensions='1' type-id='8f92235e' size-in-bits='128' id='6f6d70c7'>
<subrange length='4' type-id='f0981eeb' id='16fe7105'/>
</array-type-def>
<array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='64' id='81bb0de7'>
<subrange length='1' type-id='f0981eeb' id='52f813b4'/>
</array-type-def>
<type-decl name='unsigned short int' size-in-bits='16' id='f0981eed'/>
<qualified-type-def type-id='f3ddcbe9' const='yes' id='239464f9'/>
<pointer-type-def type-id='239464f9' id='d59ab829'/>
<qualified-type-def type-id='d9636dce' const='yes' id='2dc1a7fe'/>
<pointer-type-def type-id='2dc1a7fe' id='dbdb32bc'/>
<qualified-type-def type-id='eaca5fd1' const='yes' id='7e899b01'/>
<pointer-type-def type-id='7e899b01' id='5d9f44b1'/>
<qualified-type-def type-id='2b5c40a1' const='yes' id='a9823b71'/>
<pointer-type-def type-id='a9823b71' id='33037041'/>
<qualified-type-def type-id='d51b95bc' const='yes' id='f2ec504c'/>
<pointer-type-def type-id='f2ec504c' id='d0029092'/>
<pointer-type-def type-id='846f5a6e' id='7f20fdef'/>
<pointer-type-def type-id='7f20fdef' id='e5ef7d1f'/>
<function-decl name='hd_trace_free' elf-symbol-id='hd_trace_free'>
<parameter type-id='7f20fdef'/>
<return type-id='48b5725f'/>
</function-decl>
<function-decl name='hd_trace_take' elf-symbol-id='hd_trace_take'>
<parameter type-id='ae72cfbb'/>
<parameter type-id='e5ef7d1f'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='core/trace/write.c'>
<qualified-type-def type-id='846f5a6e' const='yes' id='cd312e1e'/>
<pointer-type-def type-id='cd312e1e' id='386bbbdc'/>
<function-decl name='hd_trace_write' elf-symbol-id='hd_trace_write'>
<parameter type-id='386bbbdc'/>
<parameter type-id='80f4b756'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/acquire.c'>
<array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='128' id='355ea90d'>
<subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
</array-type-def>
<array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='256' id='314f9837'>
<subrange length='4' type-id='f0981eeb' id='16fe7105'/>
</array-type-def>
<class-decl name='hd_data' size-in-bits='64' is-struct='yes' id='d526908a'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<class-decl name='hd_shape' size-in-bits='512' is-struct='yes' id='c19ddc37'>
<data-member layout-offset-in-bits='0'>
<var-decl name='element_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='rows' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='columns' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='pitch' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='reserved' type-id='314f9837'/>
</data-member>
</class-decl>
<class-decl name='hd_use' size-in-bits='128' is-struct='yes' id='94c8eb5d'>
<data-member layout-offset-in-bits='0'>
<var-decl name='data' type-id='16978465'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='mode' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='96'>
<var-decl name='operation' type-id='8f92235e'/>
</data-member>
</class-decl>
<class-decl name='hd_view' size-in-bits='832' is-struct='yes' id='ab09ccf3'>
<data-member layout-offset-in-bits='0'>
<var-decl name='ptr' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='capacity' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='shape' type-id='853032e6'/>
</data-member>
<data-member layout-offset-in-bits='704'>
<var-decl name='reserved' type-id='355ea90d'/>
</data-member>
</class-decl>
<typedef-decl name='hd_data' type-id='d526908a' id='16978465'/>
<typedef-decl name='hd_runtime' type-id='ffac5872' id='237e20eb'/>
<typedef-decl name='hd_shape' type-id='c19ddc37' id='853032e6'/>
<typedef-decl name='hd_use' type-id='94c8eb5d' id='013c4bb4'/>
<typedef-decl name='hd_view' type-id='ab09ccf3' id='19cb29b8'/>
<pointer-type-def type-id='237e20eb' id='d1fd4930'/>
<pointer-type-def type-id='19cb29b8' id='fbff4eb3'/>
<function-decl name='hd_acquire' elf-symbol-id='hd_acquire'>
<parameter type-id='d1fd4930'/>
<parameter type-id='013c4bb4'/>
<parameter type-id='fbff4eb3'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_release' elf-symbol-id='hd_release'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<return type-id='476321af'/>
</function-decl>
<class-decl name='hd_runtime' is-struct='yes' is-declaration-only='yes' id='ffac5872'/>
</abi-instr>
<abi-instr address-size='64' path='sched/array.c'>
<class-decl name='hd_array' size-in-bits='64' is-struct='yes' id='8f890ebb'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<class-decl name='hd_array_desc' size-in-bits='384' is-struct='yes' id='f7d06a2d'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='element_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='rows' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='columns' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='halo' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='weights' type-id='a6370261'/>
</data-member>
</class-decl>
<typedef-decl name='hd_array' type-id='8f890ebb' id='71c506e6'/>
<typedef-decl name='hd_array_desc' type-id='f7d06a2d' id='1c0ab676'/>
<qualified-type-def type-id='1c0ab676' const='yes' id='f6a5a7a6'/>
<pointer-type-def type-id='f6a5a7a6' id='d2c6c164'/>
<pointer-type-def type-id='71c506e6' id='71667bcb'/>
<function-decl name='hd_array_create_sized' elf-symbol-id='hd_array_create_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='d2c6c164'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='71667bcb'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_array_destroy' elf-symbol-id='hd_array_destroy'>
<parameter type-id='d1fd4930'/>
<parameter type-id='71c506e6'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_array_scatter' elf-symbol-id='hd_array_scatter'>
<parameter type-id='d1fd4930'/>
<parameter type-id='71c506e6'/>
<parameter type-id='16978465'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_array_gather' elf-symbol-id='hd_array_gather'>
<parameter type-id='d1fd4930'/>
<parameter type-id='71c506e6'/>
<parameter type-id='16978465'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/array_submit.c'>
<array-type-def dimensions='1' type-id='013c4bb4' size-in-bits='1024' id='5d0c4e51'>
<subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
</array-type-def>
<array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='192' id='3160e158'>
<subrange length='3' type-id='f0981eeb' id='56f209d2'/>
</array-type-def>
<class-decl name='hd_block_body' size-in-bits='256' is-struct='yes' id='3869598c'>
<data-member layout-offset-in-bits='0'>
<var-decl name='launch' type-id='ecb32001'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='number' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='96'>
<var-decl name='layout' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='reserved' type-id='355ea90d'/>
</data-member>
</class-decl>
<class-decl name='hd_group' size-in-bits='64' is-struct='yes' id='fbfa276d'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<class-decl name='hd_needs' size-in-bits='256' is-struct='yes' id='ddf2348b'>
<data-member layout-offset-in-bits='0'>
<var-decl name='devices' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='memory_bytes' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='compute_capability' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='160'>
<var-decl name='reserved' type-id='e86b43ed'/>
</data-member>
</class-decl>
<class-decl name='hd_place' size-in-bits='64' is-struct='yes' id='78433f25'>
<data-member layout-offset-in-bits='0'>
<var-decl name='kind' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='32'>
<var-decl name='device' type-id='3ff5601b'/>
</data-member>
</class-decl>
<class-decl name='hd_shard' size-in-bits='384' is-struct='yes' id='c4a25e1e'>
<data-member layout-offset-in-bits='0'>
<var-decl name='first_row' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='rows' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='total_rows' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='reserved' type-id='3160e158'/>
</data-member>
</class-decl>
<class-decl name='hd_task' size-in-bits='64' is-struct='yes' id='611af1b7'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<class-decl name='hd_task_desc' size-in-bits='2368' is-struct='yes' id='ad12e8e9'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='cpu' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='cuda' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='on' type-id='f5ce52bc'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='uses' type-id='5d0c4e51'/>
</data-member>
<data-member layout-offset-in-bits='1280'>
<var-decl name='args' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='1344'>
<var-decl name='args_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='1408'>
<var-decl name='more_uses' type-id='4822bf8a'/>
</data-member>
<data-member layout-offset-in-bits='1472'>
<var-decl name='more_use_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='1536'>
<var-decl name='after' type-id='26b9d0e2'/>
</data-member>
<data-member layout-offset-in-bits='1600'>
<var-decl name='after_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='1664'>
<var-decl name='group' type-id='60709a4c'/>
</data-member>
<data-member layout-offset-in-bits='1728'>
<var-decl name='priority' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='1792'>
<var-decl name='scratch_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='1856'>
<var-decl name='block' type-id='7768911f'/>
</data-member>
<data-member layout-offset-in-bits='1920'>
<var-decl name='flags' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='1984'>
<var-decl name='omp' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='2048'>
<var-decl name='needs' type-id='85f2d87a'/>
</data-member>
<data-member layout-offset-in-bits='2304'>
<var-decl name='cost' type-id='a0eb0f08'/>
</data-member>
</class-decl>
<typedef-decl name='hd_block_body' type-id='3869598c' id='614236df'/>
<typedef-decl name='hd_group' type-id='fbfa276d' id='60709a4c'/>
<typedef-decl name='hd_needs' type-id='ddf2348b' id='85f2d87a'/>
<typedef-decl name='hd_place' type-id='78433f25' id='f5ce52bc'/>
<typedef-decl name='hd_shard' type-id='c4a25e1e' id='9234c48b'/>
<typedef-decl name='hd_task' type-id='611af1b7' id='4bb9df2c'/>
<typedef-decl name='hd_task_desc' type-id='ad12e8e9' id='34c53874'/>
<qualified-type-def type-id='7a193b46' const='yes' id='a020094b'/>
<pointer-type-def type-id='a020094b' id='736ec3b3'/>
<qualified-type-def type-id='614236df' const='yes' id='ecc019ef'/>
<pointer-type-def type-id='ecc019ef' id='7768911f'/>
<qualified-type-def type-id='4bb9df2c' const='yes' id='e1b580fc'/>
<pointer-type-def type-id='e1b580fc' id='26b9d0e2'/>
<qualified-type-def type-id='34c53874' const='yes' id='92472b24'/>
<pointer-type-def type-id='92472b24' id='5408c70a'/>
<qualified-type-def type-id='013c4bb4' const='yes' id='3202a0a4'/>
<pointer-type-def type-id='3202a0a4' id='4822bf8a'/>
<pointer-type-def type-id='7f972345' id='ecb32001'/>
<class-decl name='CUstream_st' is-struct='yes' is-declaration-only='yes' id='20f43442'/>
<class-decl name='hd_batch' is-struct='yes' is-declaration-only='yes' id='7a193b46'/>
<function-decl name='hd_array_submit_sized' elf-symbol-id='hd_array_submit_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='5408c70a'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_shard_of' elf-symbol-id='hd_shard_of'>
<parameter type-id='94ad42a9'/>
<return type-id='9234c48b'/>
</function-decl>
<function-type id='7f972345'>
<parameter type-id='736ec3b3'/>
<parameter type-id='075513f9'/>
<return type-id='95e97e5e'/>
</function-type>
</abi-instr>
<abi-instr address-size='64' path='sched/body.c'>
<function-decl name='hd_ptr' elf-symbol-id='hd_ptr'>
<parameter type-id='94ad42a9'/>
<parameter type-id='b59d7dce'/>
<return type-id='eaa32e2f'/>
</function-decl>
<function-decl name='hd_bytes' elf-symbol-id='hd_bytes'>
<parameter type-id='94ad42a9'/>
<parameter type-id='b59d7dce'/>
<return type-id='b59d7dce'/>
</function-decl>
<function-decl name='hd_view_of' elf-symbol-id='hd_view_of'>
<parameter type-id='94ad42a9'/>
<parameter type-id='b59d7dce'/>
<return type-id='19cb29b8'/>
</function-decl>
<function-decl name='hd_set_bytes' elf-symbol-id='hd_set_bytes'>
<parameter type-id='94ad42a9'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='b59d7dce'/>
<return type-id='95e97e5e'/>
</function-decl>
<function-decl name='hd_scratch' elf-symbol-id='hd_scratch'>
<parameter type-id='94ad42a9'/>
<return type-id='eaa32e2f'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/collective.c'>
<enum-decl name='hd_algorithm' id='f6cb34d6'>
<underlying-type type-id='9cac1fee'/>
<enumerator name='HD_ALGORITHM_AUTO' value='0'/>
<enumerator name='HD_ALGORITHM_RING' value='1'/>
<enumerator name='HD_ALGORITHM_TREE' value='2'/>
<enumerator name='HD_ALGORITHM_MESH' value='3'/>
<enumerator name='HD_ALGORITHM_STAR' value='4'/>
<enumerator name='HD_ALGORITHM_NCCL' value='5'/>
</enum-decl>
<class-decl name='hd_collective_desc' size-in-bits='576' is-struct='yes' id='cccb46aa'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='kind' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='96'>
<var-decl name='algorithm' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='ranks' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='160'>
<var-decl name='root' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='devices' type-id='6d60f45d'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='inputs' type-id='7b7e4aed'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='outputs' type-id='7b7e4aed'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='group' type-id='60709a4c'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='priority' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='operation' type-id='c0e684c6'/>
</data-member>
<data-member layout-offset-in-bits='544'>
<var-decl name='reserved' type-id='8f92235e'/>
</data-member>
</class-decl>
<class-decl name='hd_operation' size-in-bits='32' is-struct='yes' id='9d42626f'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='8f92235e'/>
</data-member>
</class-decl>
<typedef-decl name='hd_algorithm' type-id='f6cb34d6' id='3802a52a'/>
<typedef-decl name='hd_collective_desc' type-id='cccb46aa' id='a9856217'/>
<typedef-decl name='hd_operation' type-id='9d42626f' id='c0e684c6'/>
<qualified-type-def type-id='a9856217' const='yes' id='71517b07'/>
<pointer-type-def type-id='71517b07' id='9044e7d7'/>
<qualified-type-def type-id='16978465' const='yes' id='0aca5155'/>
<pointer-type-def type-id='0aca5155' id='7b7e4aed'/>
<qualified-type-def type-id='95e97e5e' const='yes' id='2448a865'/>
<pointer-type-def type-id='2448a865' id='6d60f45d'/>
<pointer-type-def type-id='3802a52a' id='8314606f'/>
<function-decl name='hd_algorithm_name' elf-symbol-id='hd_algorithm_name'>
<parameter type-id='3802a52a'/>
<return type-id='80f4b756'/>
</function-decl>
<function-decl name='hd_collective_sized' elf-symbol-id='hd_collective_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='9044e7d7'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_collective_algorithm_sized' elf-symbol-id='hd_collective_algorithm_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='9044e7d7'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='8314606f'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/collective_plan.c'>
<enum-decl name='hd_collective_kind' id='bd8f6c7c'>
<underlying-type type-id='9cac1fee'/>
<enumerator name='HD_COLLECTIVE_BROADCAST' value='1'/>
<enumerator name='HD_COLLECTIVE_SCATTER' value='2'/>
<enumerator name='HD_COLLECTIVE_GATHER' value='3'/>
<enumerator name='HD_COLLECTIVE_ALL_GATHER' value='4'/>
<enumerator name='HD_COLLECTIVE_REDUCE' value='5'/>
<enumerator name='HD_COLLECTIVE_ALL_REDUCE' value='6'/>
<enumerator name='HD_COLLECTIVE_REDUCE_SCATTER' value='7'/>
<enumerator name='HD_COLLECTIVE_BARRIER' value='8'/>
</enum-decl>
<typedef-decl name='hd_collective_kind' type-id='bd8f6c7c' id='362e6e18'/>
<function-decl name='hd_collective_name' elf-symbol-id='hd_collective_name'>
<parameter type-id='362e6e18'/>
<return type-id='80f4b756'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/cuda_interop.c'>
<pointer-type-def type-id='eb2dc9ef' id='f42181b7'/>
<pointer-type-def type-id='4bb9df2c' id='7f7c0e3f'/>
<class-decl name='CUevent_st' is-struct='yes' is-declaration-only='yes' id='eb2dc9ef'/>
<class-decl name='CUstream_st' is-struct='yes' is-declaration-only='yes' id='20f43443'/>
<function-decl name='hd_cuda_event_task' elf-symbol-id='hd_cuda_event_task'>
<parameter type-id='d1fd4930'/>
<parameter type-id='f42181b7'/>
<parameter type-id='7f7c0e3f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_cuda_acquire' elf-symbol-id='hd_cuda_acquire'>
<parameter type-id='d1fd4930'/>
<parameter type-id='013c4bb4'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='075513f9'/>
<parameter type-id='fbff4eb3'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_cuda_release' elf-symbol-id='hd_cuda_release'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<parameter type-id='075513f9'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/data.c'>
<class-decl name='hd_data_desc' size-in-bits='960' is-struct='yes' id='cdfeef1a'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='host' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='length' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='shape' type-id='853032e6'/>
</data-member>
<data-member layout-offset-in-bits='768'>
<var-decl name='memory' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='832'>
<var-decl name='on' type-id='f5ce52bc'/>
</data-member>
<data-member layout-offset-in-bits='896'>
<var-decl name='owner' type-id='f5ce52bc'/>
</data-member>
</class-decl>
<class-decl name='hd_unwrap_desc' size-in-bits='192' is-struct='yes' id='3abadb4b'>
<data-member layout-offset-in-bits='0'>
<var-decl name='on_free' type-id='b7f9d8e6'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='context' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='discard' type-id='9c313c2d'/>
</data-member>
</class-decl>
<typedef-decl name='hd_data_desc' type-id='cdfeef1a' id='91fc15af'/>
<typedef-decl name='hd_unwrap_desc' type-id='3abadb4b' id='5c241a2e'/>
<qualified-type-def type-id='91fc15af' const='yes' id='b8dd3d3f'/>
<pointer-type-def type-id='b8dd3d3f' id='1947280f'/>
<qualified-type-def type-id='5c241a2e' const='yes' id='9f0027de'/>
<pointer-type-def type-id='9f0027de' id='413ee51c'/>
<pointer-type-def type-id='16978465' id='c4c52588'/>
<pointer-type-def type-id='c5c76c9c' id='b7f9d8e6'/>
<function-decl name='hd_wrap_sized' elf-symbol-id='hd_wrap_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='1947280f'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='c4c52588'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_alloc_sized' elf-symbol-id='hd_alloc_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='1947280f'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='c4c52588'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_unwrap_sized' elf-symbol-id='hd_unwrap_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<parameter type-id='413ee51c'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_free' elf-symbol-id='hd_free'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_flush' elf-symbol-id='hd_flush'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_prefetch' elf-symbol-id='hd_prefetch'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<parameter type-id='95e97e5e'/>
<return type-id='476321af'/>
</function-decl>
<function-type id='c5c76c9c'>
<parameter type-id='eaa32e2f'/>
<return type-id='48b5725f'/>
</function-type>
</abi-instr>
<abi-instr address-size='64' path='sched/fill.c'>
<function-decl name='hd_fill' elf-symbol-id='hd_fill'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/group.c'>
<pointer-type-def type-id='60709a4c' id='1fbd788d'/>
<function-decl name='hd_group_create' elf-symbol-id='hd_group_create'>
<parameter type-id='d1fd4930'/>
<parameter type-id='1fbd788d'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_group_wait' elf-symbol-id='hd_group_wait'>
<parameter type-id='d1fd4930'/>
<parameter type-id='60709a4c'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_group_destroy' elf-symbol-id='hd_group_destroy'>
<parameter type-id='d1fd4930'/>
<parameter type-id='60709a4c'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_group_cancel' elf-symbol-id='hd_group_cancel'>
<parameter type-id='d1fd4930'/>
<parameter type-id='60709a4c'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/ipc_data.c'>
<array-type-def dimensions='1' type-id='3ff5601b' size-in-bits='160' id='e45c3317'>
<subrange length='5' type-id='f0981eeb' id='53010e10'/>
</array-type-def>
<class-decl name='hd_ipc_datum' size-in-bits='1600' is-struct='yes' id='20751b1c'>
<data-member layout-offset-in-bits='0'>
<var-decl name='data' type-id='16978465'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='handle' type-id='99676d10'/>
</data-member>
<data-member layout-offset-in-bits='576'>
<var-decl name='view' type-id='19cb29b8'/>
</data-member>
<data-member layout-offset-in-bits='1408'>
<var-decl name='device' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='1440'>
<var-decl name='reserved' type-id='e45c3317'/>
</data-member>
</class-decl>
<class-decl name='hd_ipc_handle' size-in-bits='512' is-struct='yes' id='fd8a44e3'>
<data-member layout-offset-in-bits='0'>
<var-decl name='bytes' type-id='b1888bf8'/>
</data-member>
</class-decl>
<typedef-decl name='hd_ipc_datum' type-id='20751b1c' id='1d5d2d4d'/>
<typedef-decl name='hd_ipc_handle' type-id='fd8a44e3' id='99676d10'/>
<type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
<array-type-def dimensions='1' type-id='002ac4a6' size-in-bits='512' id='b1888bf8'>
<subrange length='64' type-id='f0981eeb' id='b10be967'/>
</array-type-def>
<qualified-type-def type-id='99676d10' const='yes' id='8b5c29a0'/>
<pointer-type-def type-id='8b5c29a0' id='ec15643e'/>
<pointer-type-def type-id='1d5d2d4d' id='896995ca'/>
<function-decl name='hd_ipc_alloc_sized' elf-symbol-id='hd_ipc_alloc_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='1947280f'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='896995ca'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_ipc_import' elf-symbol-id='hd_ipc_import'>
<parameter type-id='d1fd4930'/>
<parameter type-id='ec15643e'/>
<parameter type-id='f5ce52bc'/>
<parameter type-id='896995ca'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/ipc_events.c'>
<class-decl name='hd_ipc_event' size-in-bits='64' is-struct='yes' id='9743de8f'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<class-decl name='hd_ipc_event_desc' size-in-bits='256' is-struct='yes' id='32917301'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='data' type-id='7b7e4aed'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='data_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='recorder' type-id='9da381c4'/>
</data-member>
</class-decl>
<typedef-decl name='hd_ipc_event' type-id='9743de8f' id='b9cc8622'/>
<typedef-decl name='hd_ipc_event_desc' type-id='32917301' id='e9cf78d2'/>
<qualified-type-def type-id='e9cf78d2' const='yes' id='d4588a22'/>
<pointer-type-def type-id='d4588a22' id='4f614a98'/>
<pointer-type-def type-id='b9cc8622' id='fda21fa7'/>
<pointer-type-def type-id='99676d10' id='566f3ca3'/>
<function-decl name='hd_ipc_event_create_sized' elf-symbol-id='hd_ipc_event_create_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='4f614a98'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='fda21fa7'/>
<parameter type-id='566f3ca3'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_ipc_event_import' elf-symbol-id='hd_ipc_event_import'>
<parameter type-id='d1fd4930'/>
<parameter type-id='ec15643e'/>
<parameter type-id='fda21fa7'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_ipc_event_destroy' elf-symbol-id='hd_ipc_event_destroy'>
<parameter type-id='d1fd4930'/>
<parameter type-id='b9cc8622'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/ipc_order.c'>
<class-decl name='hd_ipc_order' size-in-bits='256' is-struct='yes' id='f94cc287'>
<data-member layout-offset-in-bits='0'>
<var-decl name='stream' type-id='ec871725'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='group' type-id='60709a4c'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='after' type-id='26b9d0e2'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='after_count' type-id='b59d7dce'/>
</data-member>
</class-decl>
<typedef-decl name='hd_ipc_order' type-id='f94cc287' id='735c844e'/>
<qualified-type-def type-id='735c844e' const='yes' id='4c34d53e'/>
<pointer-type-def type-id='4c34d53e' id='0b2b6e7c'/>
<function-decl name='hd_ipc_submit_record_sized' elf-symbol-id='hd_ipc_submit_record_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='b9cc8622'/>
<parameter type-id='0b2b6e7c'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='7f7c0e3f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_ipc_submit_wait_sized' elf-symbol-id='hd_ipc_submit_wait_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='b9cc8622'/>
<parameter type-id='9c313c2d'/>
<parameter type-id='0b2b6e7c'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='7f7c0e3f'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/partition.c'>
<array-type-def dimensions='1' type-id='3ff5601b' size-in-bits='128' id='a85e133a'>
<subrange length='4' type-id='f0981eeb' id='16fe7105'/>
</array-type-def>
<class-decl name='hd_part' size-in-bits='512' is-struct='yes' id='53e9f75b'>
<data-member layout-offset-in-bits='0'>
<var-decl name='data' type-id='16978465'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='first_row' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='first_column' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='rows' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='columns' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='device' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='352'>
<var-decl name='rank' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='reserved' type-id='a85e133a'/>
</data-member>
</class-decl>
<class-decl name='hd_partition' size-in-bits='192' is-struct='yes' id='5ee24048'>
<data-member layout-offset-in-bits='0'>
<var-decl name='rows' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='columns' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='parts' type-id='dd407f2a'/>
</data-member>
</class-decl>
<class-decl name='hd_partition_desc' size-in-bits='768' is-struct='yes' id='0ef06270'>
<data-member layout-offset-in-bits='0'>
<var-decl name='rows' type-id='719d5da3'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='columns' type-id='719d5da3'/>
</data-member>
</class-decl>
<class-decl name='hd_split' size-in-bits='384' is-struct='yes' id='0a11afaa'>
<data-member layout-offset-in-bits='0'>
<var-decl name='parts' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='weights' type-id='a6370261'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='size' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='devices' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='reserved' type-id='355ea90d'/>
</data-member>
</class-decl>
<typedef-decl name='hd_part' type-id='53e9f75b' id='b82401d4'/>
<typedef-decl name='hd_partition' type-id='5ee24048' id='13b97ec9'/>
<typedef-decl name='hd_partition_desc' type-id='0ef06270' id='91be2243'/>
<typedef-decl name='hd_split' type-id='0a11afaa' id='719d5da3'/>
<qualified-type-def type-id='b82401d4' const='yes' id='476c2644'/>
<pointer-type-def type-id='476c2644' id='dd407f2a'/>
<qualified-type-def type-id='13b97ec9' const='yes' id='4292aff9'/>
<pointer-type-def type-id='4292aff9' id='9feac929'/>
<pointer-type-def type-id='9feac929' id='c19a6fb9'/>
<qualified-type-def type-id='91be2243' const='yes' id='4f638193'/>
<pointer-type-def type-id='4f638193' id='b2a5363b'/>
<function-decl name='hd_partition_create_sized' elf-symbol-id='hd_partition_create_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<parameter type-id='b2a5363b'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='c19a6fb9'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_partition_destroy' elf-symbol-id='hd_partition_destroy'>
<parameter type-id='d1fd4930'/>
<parameter type-id='9feac929'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/pipeline.c'>
<class-decl name='hd_pipeline_desc' size-in-bits='256' is-struct='yes' id='fa31c52c'>
<data-member layout-offset-in-bits='0'>
<var-decl name='stages' type-id='621ba8d5'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='stage_count' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='depth' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='priority' type-id='9da381c4'/>
</data-member>
</class-decl>
<class-decl name='hd_pipeline_stats' size-in-bits='832' is-struct='yes' id='aecf5790'>
<data-member layout-offset-in-bits='0'>
<var-decl name='pushed' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='finished' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='failed' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='peak_in_flight' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='bytes_in' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='bytes_out' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='seconds' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='items_per_second' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='bytes_in_per_second' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='576'>
<var-decl name='latency_p50' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='640'>
<var-decl name='latency_p90' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='704'>
<var-decl name='latency_p99' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='768'>
<var-decl name='latency_max' type-id='a0eb0f08'/>
</data-member>
</class-decl>
<class-decl name='hd_stage' size-in-bits='832' is-struct='yes' id='ec8de5f4'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='cpu' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='cuda' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='on' type-id='f5ce52bc'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='args' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='args_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='output_bytes' type-id='efc09086'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='state_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='initial_state' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='576'>
<var-decl name='replicas' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='640'>
<var-decl name='scratch_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='704'>
<var-decl name='omp' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='768'>
<var-decl name='cost' type-id='a0eb0f08'/>
</data-member>
</class-decl>
<typedef-decl name='hd_pipeline' type-id='186e9c24' id='e6090c43'/>
<typedef-decl name='hd_pipeline_desc' type-id='fa31c52c' id='8748aa55'/>
<typedef-decl name='hd_pipeline_stats' type-id='aecf5790' id='2d09f69f'/>
<typedef-decl name='hd_stage' type-id='ec8de5f4' id='6fc6f3ed'/>
<qualified-type-def type-id='8748aa55' const='yes' id='236a2f85'/>
<pointer-type-def type-id='236a2f85' id='6f29107d'/>
<qualified-type-def type-id='6fc6f3ed' const='yes' id='ba63ccdd'/>
<pointer-type-def type-id='ba63ccdd' id='621ba8d5'/>
<pointer-type-def type-id='e6090c43' id='a62ba8b2'/>
<pointer-type-def type-id='a62ba8b2' id='2eba6748'/>
<pointer-type-def type-id='2d09f69f' id='5d6e9606'/>
<pointer-type-def type-id='df47bba4' id='efc09086'/>
<function-decl name='hd_pipeline_create_sized' elf-symbol-id='hd_pipeline_create_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='6f29107d'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='2eba6748'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_pipeline_destroy' elf-symbol-id='hd_pipeline_destroy'>
<parameter type-id='a62ba8b2'/>
<return type-id='48b5725f'/>
</function-decl>
<function-decl name='hd_pipeline_close' elf-symbol-id='hd_pipeline_close'>
<parameter type-id='a62ba8b2'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_pipeline_measure_sized' elf-symbol-id='hd_pipeline_measure_sized'>
<parameter type-id='a62ba8b2'/>
<parameter type-id='5d6e9606'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<class-decl name='hd_pipeline' is-struct='yes' is-declaration-only='yes' id='186e9c24'/>
<function-type id='df47bba4'>
<parameter type-id='b59d7dce'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='eaa32e2f'/>
<return type-id='b59d7dce'/>
</function-type>
</abi-instr>
<abi-instr address-size='64' path='sched/pipeline_items.c'>
<class-decl name='hd_item' size-in-bits='448' is-struct='yes' id='6b663351'>
<data-member layout-offset-in-bits='0'>
<var-decl name='input' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='output' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='output_capacity' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='args' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='args_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='tag' type-id='eaa32e2f'/>
</data-member>
</class-decl>
<class-decl name='hd_result' size-in-bits='448' is-struct='yes' id='70f58e03'>
<data-member layout-offset-in-bits='0'>
<var-decl name='index' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='tag' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='output' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='error' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='seconds' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='status' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='416'>
<var-decl name='reserved' type-id='3ff5601b'/>
</data-member>
</class-decl>
<typedef-decl name='hd_item' type-id='6b663351' id='dae26ca6'/>
<typedef-decl name='hd_result' type-id='70f58e03' id='974d8ce4'/>
<qualified-type-def type-id='dae26ca6' const='yes' id='6c3af016'/>
<pointer-type-def type-id='6c3af016' id='9cc82e74'/>
<pointer-type-def type-id='974d8ce4' id='3b982e23'/>
<function-decl name='hd_pipeline_push_sized' elf-symbol-id='hd_pipeline_push_sized'>
<parameter type-id='a62ba8b2'/>
<parameter type-id='9cc82e74'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_pipeline_try_push_sized' elf-symbol-id='hd_pipeline_try_push_sized'>
<parameter type-id='a62ba8b2'/>
<parameter type-id='9cc82e74'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_pipeline_pop_sized' elf-symbol-id='hd_pipeline_pop_sized'>
<parameter type-id='a62ba8b2'/>
<parameter type-id='3b982e23'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_pipeline_try_pop_sized' elf-symbol-id='hd_pipeline_try_pop_sized'>
<parameter type-id='a62ba8b2'/>
<parameter type-id='3b982e23'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_item_args' elf-symbol-id='hd_item_args'>
<parameter type-id='94ad42a9'/>
<return type-id='eaa32e2f'/>
</function-decl>
<function-decl name='hd_item_index' elf-symbol-id='hd_item_index'>
<parameter type-id='94ad42a9'/>
<return type-id='9c313c2d'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/policy_config.c'>
<qualified-type-def type-id='237e20eb' const='yes' id='a348b87b'/>
<pointer-type-def type-id='a348b87b' id='5c7a2783'/>
<function-decl name='hd_policy_name' elf-symbol-id='hd_policy_name'>
<parameter type-id='5c7a2783'/>
<return type-id='80f4b756'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/ranks/create.c'>
<class-decl name='hd_messenger' size-in-bits='704' is-struct='yes' id='65e416d9'>
<data-member layout-offset-in-bits='0'>
<var-decl name='context' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='rank' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='96'>
<var-decl name='ranks' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='local_rank' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='160'>
<var-decl name='local_ranks' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='takes_device_memory' type-id='9c313c2d'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='send' type-id='18ae8664'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='receive' type-id='18ae8664'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='test' type-id='8863aa21'/>
</data-member>
<data-member layout-offset-in-bits='448'>
<var-decl name='probe' type-id='bd6ed76a'/>
</data-member>
<data-member layout-offset-in-bits='512'>
<var-decl name='agree' type-id='283c1821'/>
</data-member>
<data-member layout-offset-in-bits='576'>
<var-decl name='describe' type-id='492767ed'/>
</data-member>
<data-member layout-offset-in-bits='640'>
<var-decl name='close' type-id='b7f9d8e6'/>
</data-member>
</class-decl>
<typedef-decl name='hd_messenger' type-id='65e416d9' id='d0ac7fc4'/>
<pointer-type-def type-id='a84c031d' id='26a90f95'/>
<qualified-type-def type-id='d0ac7fc4' const='yes' id='9c6e7614'/>
<pointer-type-def type-id='9c6e7614' id='7fe4239a'/>
<pointer-type-def type-id='d1fd4930' id='abba13ee'/>
<pointer-type-def type-id='19289328' id='bd6ed76a'/>
<pointer-type-def type-id='32e60b55' id='283c1821'/>
<pointer-type-def type-id='53c9e615' id='8863aa21'/>
<pointer-type-def type-id='03116902' id='18ae8664'/>
<pointer-type-def type-id='95e97e5e' id='7292109c'/>
<pointer-type-def type-id='9da381c4' id='cb785ebf'/>
<pointer-type-def type-id='b59d7dce' id='78c01427'/>
<pointer-type-def type-id='9c313c2d' id='5d6479ae'/>
<pointer-type-def type-id='35ead301' id='492767ed'/>
<function-decl name='hd_on_rank' elf-symbol-id='hd_on_rank'>
<parameter type-id='95e97e5e'/>
<return type-id='f5ce52bc'/>
</function-decl>
<function-decl name='hd_rank' elf-symbol-id='hd_rank'>
<parameter type-id='5c7a2783'/>
<return type-id='95e97e5e'/>
</function-decl>
<function-decl name='hd_rank_count' elf-symbol-id='hd_rank_count'>
<parameter type-id='5c7a2783'/>
<return type-id='95e97e5e'/>
</function-decl>
<function-decl name='hd_ranks_route' elf-symbol-id='hd_ranks_route'>
<parameter type-id='5c7a2783'/>
<return type-id='80f4b756'/>
</function-decl>
<function-decl name='hd_create_across_sized' elf-symbol-id='hd_create_across_sized'>
<parameter type-id='0b35ab87'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='7fe4239a'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='abba13ee'/>
<return type-id='476321af'/>
</function-decl>
<function-type id='19289328'>
<parameter type-id='eaa32e2f'/>
<parameter type-id='7292109c'/>
<parameter type-id='78c01427'/>
<return type-id='95e97e5e'/>
</function-type>
<function-type id='32e60b55'>
<parameter type-id='eaa32e2f'/>
<parameter type-id='cb785ebf'/>
<parameter type-id='b59d7dce'/>
<return type-id='95e97e5e'/>
</function-type>
<function-type id='53c9e615'>
<parameter type-id='eaa32e2f'/>
<parameter type-id='5d6479ae'/>
<parameter type-id='7292109c'/>
<return type-id='95e97e5e'/>
</function-type>
<function-type id='03116902'>
<parameter type-id='eaa32e2f'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='5d6479ae'/>
<return type-id='95e97e5e'/>
</function-type>
<function-type id='35ead301'>
<parameter type-id='eaa32e2f'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='26a90f95'/>
<parameter type-id='b59d7dce'/>
<return type-id='48b5725f'/>
</function-type>
</abi-instr>
<abi-instr address-size='64' path='sched/ranks/rounds.c'>
<function-decl name='hd_ranks_trace_take' elf-symbol-id='hd_ranks_trace_take'>
<parameter type-id='d1fd4930'/>
<parameter type-id='e5ef7d1f'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/ranks/routing.c'>
<function-decl name='hd_set_owner' elf-symbol-id='hd_set_owner'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<parameter type-id='95e97e5e'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_forget_copies' elf-symbol-id='hd_forget_copies'>
<parameter type-id='d1fd4930'/>
<parameter type-id='16978465'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/recording.c'>
<class-decl name='hd_recording' size-in-bits='64' is-struct='yes' id='478e2209'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<typedef-decl name='hd_recording' type-id='478e2209' id='6a0bea2c'/>
<pointer-type-def type-id='6a0bea2c' id='8cbee021'/>
<function-decl name='hd_recording_begin' elf-symbol-id='hd_recording_begin'>
<parameter type-id='d1fd4930'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_recording_end' elf-symbol-id='hd_recording_end'>
<parameter type-id='d1fd4930'/>
<parameter type-id='8cbee021'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_recording_destroy' elf-symbol-id='hd_recording_destroy'>
<parameter type-id='d1fd4930'/>
<parameter type-id='6a0bea2c'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/recording_args.c'>
<function-decl name='hd_recording_set_args' elf-symbol-id='hd_recording_set_args'>
<parameter type-id='d1fd4930'/>
<parameter type-id='6a0bea2c'/>
<parameter type-id='4bb9df2c'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_recording_set_named_args' elf-symbol-id='hd_recording_set_named_args'>
<parameter type-id='d1fd4930'/>
<parameter type-id='6a0bea2c'/>
<parameter type-id='80f4b756'/>
<parameter type-id='eaa32e2f'/>
<parameter type-id='b59d7dce'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/reduce.c'>
<class-decl name='hd_operation_desc' size-in-bits='320' is-struct='yes' id='db177e21'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='element_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='identity' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='cpu' type-id='1754b235'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='cuda' type-id='1754b235'/>
</data-member>
</class-decl>
<typedef-decl name='hd_operation_desc' type-id='db177e21' id='843b2216'/>
<qualified-type-def type-id='843b2216' const='yes' id='76a3d0c6'/>
<pointer-type-def type-id='76a3d0c6' id='afe1e384'/>
<pointer-type-def type-id='c0e684c6' id='ac4b9f57'/>
<function-decl name='hd_operation_register_sized' elf-symbol-id='hd_operation_register_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='afe1e384'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='ac4b9f57'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/replay.c'>
<function-decl name='hd_replay' elf-symbol-id='hd_replay'>
<parameter type-id='d1fd4930'/>
<parameter type-id='6a0bea2c'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/runtime.c'>
<function-decl name='hd_create_sized' elf-symbol-id='hd_create_sized'>
<parameter type-id='0b35ab87'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='abba13ee'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_destroy' elf-symbol-id='hd_destroy'>
<parameter type-id='d1fd4930'/>
<return type-id='48b5725f'/>
</function-decl>
<function-decl name='hd_device_count' elf-symbol-id='hd_device_count'>
<parameter type-id='5c7a2783'/>
<return type-id='95e97e5e'/>
</function-decl>
<function-decl name='hd_runtime_team' elf-symbol-id='hd_runtime_team'>
<parameter type-id='d1fd4930'/>
<return type-id='ae72cfbb'/>
</function-decl>
<function-decl name='hd_wait' elf-symbol-id='hd_wait'>
<parameter type-id='d1fd4930'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/shares.c'>
<function-decl name='hd_shares' elf-symbol-id='hd_shares'>
<parameter type-id='b59d7dce'/>
<parameter type-id='a6370261'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='78c01427'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/state.c'>
<class-decl name='hd_state' size-in-bits='64' is-struct='yes' id='dcae206f'>
<data-member layout-offset-in-bits='0'>
<var-decl name='id' type-id='9c313c2d'/>
</data-member>
</class-decl>
<class-decl name='hd_state_desc' size-in-bits='256' is-struct='yes' id='fddb3821'>
<data-member layout-offset-in-bits='0'>
<var-decl name='create' type-id='8128dc26'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='destroy' type-id='4ae70611'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='context' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='per_stream' type-id='9c313c2d'/>
</data-member>
</class-decl>
<typedef-decl name='hd_state' type-id='dcae206f' id='5f9bf9b6'/>
<typedef-decl name='hd_state_desc' type-id='fddb3821' id='f0218c26'/>
<qualified-type-def type-id='f0218c26' const='yes' id='367560d6'/>
<pointer-type-def type-id='367560d6' id='b6c7acb4'/>
<pointer-type-def type-id='5f9bf9b6' id='b98356f7'/>
<pointer-type-def type-id='e2a011a4' id='8128dc26'/>
<pointer-type-def type-id='6b03b0fd' id='4ae70611'/>
<class-decl name='CUstream_st' is-struct='yes' is-declaration-only='yes' id='20f43444'/>
<function-decl name='hd_state_register_sized' elf-symbol-id='hd_state_register_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='b6c7acb4'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='b98356f7'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_state_of' elf-symbol-id='hd_state_of'>
<parameter type-id='94ad42a9'/>
<parameter type-id='5f9bf9b6'/>
<return type-id='eaa32e2f'/>
</function-decl>
<function-type id='e2a011a4'>
<parameter type-id='eaa32e2f'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='075513f9'/>
<parameter type-id='63e171df'/>
<return type-id='95e97e5e'/>
</function-type>
<function-type id='6b03b0fd'>
<parameter type-id='eaa32e2f'/>
<parameter type-id='95e97e5e'/>
<parameter type-id='eaa32e2f'/>
<return type-id='48b5725f'/>
</function-type>
</abi-instr>
<abi-instr address-size='64' path='sched/submit.c'>
<enum-decl name='hd_combine' id='41a072ae'>
<underlying-type type-id='9cac1fee'/>
<enumerator name='HD_SUM' value='1'/>
<enumerator name='HD_PRODUCT' value='2'/>
<enumerator name='HD_MIN' value='3'/>
<enumerator name='HD_MAX' value='4'/>
<enumerator name='HD_AND' value='5'/>
<enumerator name='HD_OR' value='6'/>
<enumerator name='HD_XOR' value='7'/>
</enum-decl>
<enum-decl name='hd_type' id='8b2cfdd9'>
<underlying-type type-id='9cac1fee'/>
<enumerator name='HD_I8' value='0'/>
<enumerator name='HD_U8' value='1'/>
<enumerator name='HD_I32' value='2'/>
<enumerator name='HD_U32' value='3'/>
<enumerator name='HD_I64' value='4'/>
<enumerator name='HD_U64' value='5'/>
<enumerator name='HD_F32' value='6'/>
<enumerator name='HD_F64' value='7'/>
</enum-decl>
<typedef-decl name='hd_combine' type-id='41a072ae' id='53ed2f4a'/>
<typedef-decl name='hd_type' type-id='8b2cfdd9' id='a620720d'/>
<function-decl name='hd_on_device' elf-symbol-id='hd_on_device'>
<parameter type-id='95e97e5e'/>
<return type-id='f5ce52bc'/>
</function-decl>
<function-decl name='hd_on_host' elf-symbol-id='hd_on_host'>
<return type-id='f5ce52bc'/>
</function-decl>
<function-decl name='hd_read' elf-symbol-id='hd_read'>
<parameter type-id='16978465'/>
<return type-id='013c4bb4'/>
</function-decl>
<function-decl name='hd_write' elf-symbol-id='hd_write'>
<parameter type-id='16978465'/>
<return type-id='013c4bb4'/>
</function-decl>
<function-decl name='hd_rw' elf-symbol-id='hd_rw'>
<parameter type-id='16978465'/>
<return type-id='013c4bb4'/>
</function-decl>
<function-decl name='hd_read_in_place' elf-symbol-id='hd_read_in_place'>
<parameter type-id='16978465'/>
<return type-id='013c4bb4'/>
</function-decl>
<function-decl name='hd_builtin' elf-symbol-id='hd_builtin'>
<parameter type-id='53ed2f4a'/>
<parameter type-id='a620720d'/>
<return type-id='c0e684c6'/>
</function-decl>
<function-decl name='hd_reduce' elf-symbol-id='hd_reduce'>
<parameter type-id='16978465'/>
<parameter type-id='c0e684c6'/>
<return type-id='013c4bb4'/>
</function-decl>
<function-decl name='hd_shard_use' elf-symbol-id='hd_shard_use'>
<parameter type-id='71c506e6'/>
<parameter type-id='8f92235e'/>
<return type-id='013c4bb4'/>
</function-decl>
<function-decl name='hd_submit_sized' elf-symbol-id='hd_submit_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='5408c70a'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='7f7c0e3f'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_try_submit_sized' elf-symbol-id='hd_try_submit_sized'>
<parameter type-id='d1fd4930'/>
<parameter type-id='5408c70a'/>
<parameter type-id='b59d7dce'/>
<parameter type-id='7f7c0e3f'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
<abi-instr address-size='64' path='sched/task.c'>
<function-decl name='hd_task_query' elf-symbol-id='hd_task_query'>
<parameter type-id='d1fd4930'/>
<parameter type-id='4bb9df2c'/>
<return type-id='476321af'/>
</function-decl>
<function-decl name='hd_task_wait' elf-symbol-id='hd_task_wait'>
<parameter type-id='d1fd4930'/>
<parameter type-id='4bb9df2c'/>
<return type-id='476321af'/>
</function-decl>
</abi-instr>
</abi-corpus>
