<abi-corpus version='2.1'>
<elf-function-symbols>
<elf-symbol name='unreached' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
</elf-function-symbols>
<abi-instr address-size='64' path='tests/abi/unreached.c'>
<type-decl name='char' size-in-bits='8' id='a84c031d'/>
<type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
<type-decl name='int' size-in-bits='32' id='95e97e5e'/>
<type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
<array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='128' id='355ea90d'>
<subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
</array-type-def>
<array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='192' id='3160e158'>
<subrange length='3' type-id='f0981eeb' id='56f209d2'/>
</array-type-def>
<array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='256' id='314f9837'>
<subrange length='4' type-id='f0981eeb' id='16fe7105'/>
</array-type-def>
<class-decl name='hd_batch' size-in-bits='768' is-struct='yes' id='7a193b46'>
<data-member layout-offset-in-bits='0'>
<var-decl name='records' type-id='26a90f95'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='flags' type-id='90421557'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='failed' type-id='90421557'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='scratch' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='count' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='288'>
<var-decl name='stride' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='blocks' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='352'>
<var-decl name='device' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='shard' type-id='9234c48b'/>
</data-member>
</class-decl>
<class-decl name='hd_block' size-in-bits='256' is-struct='yes' id='4e6baddf'>
<data-member layout-offset-in-bits='0'>
<var-decl name='details' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='args_bytes' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='96'>
<var-decl name='use_count' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='wait_count' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='160'>
<var-decl name='body' type-id='8f92235e'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='result' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='224'>
<var-decl name='is_skipped' type-id='8f92235e'/>
</data-member>
</class-decl>
<class-decl name='hd_block_use' size-in-bits='192' is-struct='yes' id='d1b84423'>
<data-member layout-offset-in-bits='0'>
<var-decl name='ptr' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='view' type-id='c8d93586'/>
</data-member>
</class-decl>
<class-decl name='hd_candidate' size-in-bits='512' is-struct='yes' id='8f2e79db'>
<data-member layout-offset-in-bits='0'>
<var-decl name='device' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='32'>
<var-decl name='has_room' type-id='3ff5601b'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='missing_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='queued_seconds' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='copy_seconds' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='run_seconds' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='reserved' type-id='3160e158'/>
</data-member>
</class-decl>
<class-decl name='hd_choice' size-in-bits='448' is-struct='yes' id='5430a7f9'>
<data-member layout-offset-in-bits='0'>
<var-decl name='name' type-id='80f4b756'/>
</data-member>
<data-member layout-offset-in-bits='64'>
<var-decl name='args' type-id='eaa32e2f'/>
</data-member>
<data-member layout-offset-in-bits='128'>
<var-decl name='args_bytes' type-id='b59d7dce'/>
</data-member>
<data-member layout-offset-in-bits='192'>
<var-decl name='cost' type-id='a0eb0f08'/>
</data-member>
<data-member layout-offset-in-bits='256'>
<var-decl name='priority' type-id='9da381c4'/>
</data-member>
<data-member layout-offset-in-bits='320'>
<var-decl name='candidates' type-id='08194dc0'/>
</data-member>
<data-member layout-offset-in-bits='384'>
<var-decl name='candidate_count' type-id='b59d7dce'/>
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
<typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
<typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
<typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
<typedef-decl name='hd_batch' type-id='7a193b46' id='2dadb7bb'/>
<typedef-decl name='hd_block' type-id='4e6baddf' id='18034a22'/>
<typedef-decl name='hd_block_use' type-id='d1b84423' id='b141bb8e'/>
<typedef-decl name='hd_candidate' type-id='8f2e79db' id='d9668e1a'/>
<typedef-decl name='hd_choice' type-id='5430a7f9' id='ad007b16'/>
<typedef-decl name='hd_shape' type-id='c19ddc37' id='853032e6'/>
<typedef-decl name='hd_shard' type-id='c4a25e1e' id='9234c48b'/>
<typedef-decl name='hd_view' type-id='ab09ccf3' id='19cb29b8'/>
<typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
<typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
<typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
<typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
<type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
<type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
<pointer-type-def type-id='a84c031d' id='26a90f95'/>
<qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
<pointer-type-def type-id='9b45d938' id='80f4b756'/>
<qualified-type-def type-id='2dadb7bb' const='yes' id='a020094b'/>
<pointer-type-def type-id='a020094b' id='736ec3b3'/>
<qualified-type-def type-id='18034a22' const='yes' id='0e9e4f12'/>
<pointer-type-def type-id='0e9e4f12' id='3b36b528'/>
<qualified-type-def type-id='b141bb8e' const='yes' id='a764bf5e'/>
<pointer-type-def type-id='a764bf5e' id='f799639c'/>
<qualified-type-def type-id='d9668e1a' const='yes' id='c0f9136a'/>
<pointer-type-def type-id='c0f9136a' id='08194dc0'/>
<qualified-type-def type-id='ad007b16' const='yes' id='e434b726'/>
<pointer-type-def type-id='e434b726' id='4afc27e4'/>
<qualified-type-def type-id='19cb29b8' const='yes' id='a9630008'/>
<pointer-type-def type-id='a9630008' id='c8d93586'/>
<pointer-type-def type-id='8f92235e' id='90421557'/>
<pointer-type-def type-id='48b5725f' id='eaa32e2f'/>
<type-decl name='void' id='48b5725f'/>
<function-decl name='unreached' elf-symbol-id='unreached'>
<parameter type-id='4afc27e4'/>
<parameter type-id='736ec3b3'/>
<parameter type-id='3b36b528'/>
<parameter type-id='f799639c'/>
<return type-id='48b5725f'/>
</function-decl>
</abi-instr>
</abi-corpus>
