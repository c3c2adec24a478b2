pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET libbpf>=1.0)
find_program(BPF_CLANG NAMES clang-19 clang REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin /sbin REQUIRED)

if(CMAKE_CXX_BYTE_ORDER STREQUAL BIG_ENDIAN)
  set(bpf_target bpfeb)
else()
  set(bpf_target bpfel)
endif()
# The BPF target has no system headers of its own, so it borrows those of the C++ compiler.
list(TRANSFORM CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES PREPEND -idirafter OUTPUT_VARIABLE bpf_includes)
list(TRANSFORM libbpf_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE libbpf_includes)

# A newer clang would by default use atomic instructions that Linux 5.10 lacks, hence -mcpu.
# `gen object` drops the DWARF and keeps the BTF.
foreach(name probes latency)
  add_custom_command(
    OUTPUT ${name}.skel.h
    BYPRODUCTS ${name}.debug.o ${name}.bpf.o
    COMMAND ${BPF_CLANG} -target ${bpf_target} -mcpu=v2 -O2 -g -Wall $<$<BOOL:${NVMEBALANCE_WERROR}>:-Werror>
            -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. ${libbpf_includes} ${bpf_includes}
            -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.bpf.c -o ${name}.debug.o
    COMMAND ${BPFTOOL} gen object ${name}.bpf.o ${name}.debug.o
    COMMAND ${BPFTOOL} gen skeleton ${name}.bpf.o > ${name}.skel.h
    DEPENDS ${name}.bpf.c batching.bpf.h disk_id.bpf.h kernel_types.bpf.h packets.bpf.h tally.bpf.h latency.bpf.h
    COMMAND_EXPAND_LISTS VERBATIM)
endforeach()

nvmebalance_library(observe
  SOURCES
    arrivals.cpp
    bpf_probes.cpp
    busy_disks.cpp
    cpu_load.cpp
    disk_meters.cpp
    handlers.cpp
    interrupt_counts.cpp
    latencies.cpp
    observer.cpp
    obstacles.cpp
    perf_counters.cpp
    suppose.cpp
    tallies.cpp
    traffic.cpp
    unit_meters.cpp
    units.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/latency.skel.h
    ${CMAKE_CURRENT_BINARY_DIR}/probes.skel.h
  PUBLIC nb_discover
  PRIVATE PkgConfig::libbpf)
target_include_directories(nb_observe SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
