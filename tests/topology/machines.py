"""Small hwloc XML files, written as lstopo would."""

from typing import Optional

Bandwidths = dict[tuple[str, str], int]


def sets(cores: int, nodes: int) -> str:
    return f'cpuset="{cores:#x}" complete_cpuset="{cores:#x}" nodeset="{nodes:#x}" complete_nodeset="{nodes:#x}"'


def gpu(number: int, with_driver: bool) -> str:
    driver = (f'<object type="OSDev" gp_index="{200 + number}" name="nvml{number}" osdev_type="5">\n'
              f'<info name="GPUModel" value="Model {number}"/>\n</object>\n'
              f'<object type="OSDev" gp_index="{300 + number}" name="cuda{number}" osdev_type="5">\n'
              '<info name="CUDAGlobalMemorySize" value="262144"/>\n</object>\n')
    return (f'<object type="PCIDev" gp_index="{100 + number}" pci_busid="0000:{16 + number:02x}:00.0" '
            f'pci_type="0302 [10de:20b0] [10de:134f] a1" pci_link_speed="31.5">\n{driver * with_driver}</object>\n')


def other_pci(index: int, kind: str, subtype: str = "") -> str:
    return (f'<object type="PCIDev" gp_index="{index}" {subtype}pci_busid="0000:{index % 256:02x}:00.0" '
            f'pci_type="{kind} [0000:0000] a1" pci_link_speed="1.0"/>\n')


def reference(name: str) -> str:
    kind, first = {"g": ("OSDev", 200), "s": ("PCIDev", 400), "c": ("Package", 10)}[name[0]]
    return f"{kind}:{first + int(name[1:])} "


def matrix(links: Bandwidths) -> str:
    names = sorted({name for pair in links for name in pair})
    indexes = "".join(map(reference, names))
    values = "".join(f"{links.get((a, b), links.get((b, a), 0))} " for a in names for b in names)
    return (f'<distances2hetero nbobjs="{len(names)}" kind="25" name="NVLinkBandwidth">\n'
            f'<indexes length="{len(indexes)}">{indexes}</indexes>\n'
            f'<u64values length="{len(values)}">{values}</u64values>\n</distances2hetero>\n')


def machine(gpus_by_socket: list[int], links: Optional[Bandwidths] = None, switches: int = 0,
            with_driver: bool = True) -> str:
    """`links` gives MB/s between GPUs ("g0"), switches ("s0") and CPUs ("c0"). There is a console's VGA chip too."""
    every = (1 << len(gpus_by_socket)) - 1
    text = ('<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
            f'<topology version="2.0">\n<object type="Machine" os_index="0" {sets(every, every)} '
            f'allowed_cpuset="{every:#x}" allowed_nodeset="{every:#x}" gp_index="1">\n')
    for socket, count in enumerate(gpus_by_socket):
        own = f'os_index="{socket}" {sets(1 << socket, 1 << socket)}'
        first = sum(gpus_by_socket[:socket])
        text += (f'<object type="Package" {own} gp_index="{10 + socket}">\n'
                 f'<object type="NUMANode" {own} gp_index="{20 + socket}" local_memory="1073741824"/>\n'
                 f'<object type="PU" {own} gp_index="{30 + socket}"/>\n')
        text += "".join(gpu(first + i, with_driver) for i in range(count)) + "</object>\n"
    text += other_pci(500, "0300 [1a03:2000]")
    text += "".join(other_pci(400 + i, "0680 [10de:1af1]", 'subtype="NVSwitch" ') for i in range(switches))
    return text + "</object>\n" + (matrix(links) if links else "") + "</topology>\n"
