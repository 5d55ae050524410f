<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x3" complete_nodeset="0x3" allowed_cpuset="0x3" allowed_nodeset="0x3" gp_index="1">
<object type="Package" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1" gp_index="10">
<object type="NUMANode" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1" gp_index="20" local_memory="1073741824"/>
<object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1" gp_index="30"/>
<object type="PCIDev" gp_index="100" pci_busid="0000:10:00.0" pci_type="0302 [10de:20b0] [10de:134f] a1" pci_link_speed="31.5">
<object type="OSDev" gp_index="200" name="nvml0" osdev_type="5">
<info name="GPUModel" value="Model 0"/>
</object>
<object type="OSDev" gp_index="300" name="cuda0" osdev_type="5">
<info name="CUDAGlobalMemorySize" value="262144"/>
</object>
</object>
<object type="PCIDev" gp_index="101" pci_busid="0000:11:00.0" pci_type="0302 [10de:20b0] [10de:134f] a1" pci_link_speed="31.5">
<object type="OSDev" gp_index="201" name="nvml1" osdev_type="5">
<info name="GPUModel" value="Model 1"/>
</object>
<object type="OSDev" gp_index="301" name="cuda1" osdev_type="5">
<info name="CUDAGlobalMemorySize" value="262144"/>
</object>
</object>
</object>
<object type="Package" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2" gp_index="11">
<object type="NUMANode" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2" gp_index="21" local_memory="1073741824"/>
<object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2" gp_index="31"/>
<object type="PCIDev" gp_index="102" pci_busid="0000:12:00.0" pci_type="0302 [10de:20b0] [10de:134f] a1" pci_link_speed="31.5">
<object type="OSDev" gp_index="202" name="nvml2" osdev_type="5">
<info name="GPUModel" value="Model 2"/>
</object>
<object type="OSDev" gp_index="302" name="cuda2" osdev_type="5">
<info name="CUDAGlobalMemorySize" value="262144"/>
</object>
</object>
</object>
<object type="PCIDev" gp_index="500" pci_busid="0000:f4:00.0" pci_type="0300 [1a03:2000] [0000:0000] a1" pci_link_speed="1.0"/>
</object>
<distances2hetero nbobjs="2" kind="25" name="NVLinkBandwidth">
<indexes length="20">OSDev:200 OSDev:201 </indexes>
<u64values length="16">0 50000 50000 0 </u64values>
</distances2hetero>
</topology>
