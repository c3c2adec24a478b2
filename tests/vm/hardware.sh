# shellcheck shell=bash
# The words of the files in shapes/. Each adds QEMU arguments to `qemu`.
qemu=()
ports=0

node() { # ID CPUS|- MEMORY|-
  local spec=node,nodeid=$1
  [[ $2 == - ]] || spec+=,cpus=$2
  if [[ $3 != - ]]; then
    qemu+=(-object "memory-backend-ram,id=mem$1,size=$3")
    spec+=,memdev=mem$1
  fi
  qemu+=(-numa "$spec")
}

interrupt_remapping() { # x86 only, and before any device. The name of a vector's chip then starts with "IR-".
  qemu+=(-device "intel-iommu,intremap=on")
}

root_complex() { # NAME BUS [NODE]: without NODE, the firmware does not say where it is
  qemu+=(-device "pxb-pcie,id=$1,bus=pcie.0,bus_nr=$2${3:+,numa_node=$3}")
}

port() { # NAME PARENT
  qemu+=(-device "pcie-root-port,id=$1,bus=$2,chassis=$((++ports))")
}

nvme() { # SERIAL PARENT [OPTIONS]: reads zeroes and forgets writes
  qemu+=(-blockdev "null-co,node-name=$1,size=1073741824,read-zeroes=on")
  qemu+=(-device "nvme,serial=$1,drive=$1,bus=$2${3:+,$3}")
}

# shellcheck disable=SC2154 # `lab` sets job
nvme_with_data() { # SERIAL PARENT [OPTIONS]: keeps what is written, for filesystems and `fio --verify`
  truncate -s 256M "$job/$1.img"
  qemu+=(-blockdev "file,node-name=$1,filename=$job/$1.img,cache.no-flush=on")
  qemu+=(-device "nvme,serial=$1,drive=$1,bus=$2${3:+,$3}")
}

nic() { # NUMBER PARENT: NUMBER, 1 to 9, ends the MAC address. One hub joins all NICs and leads nowhere else.
  qemu+=(-netdev "hubport,id=net$1,hubid=0")
  qemu+=(-device "virtio-net-pci,netdev=net$1,bus=$2,romfile=,mac=52:54:00:00:00:0$1")
}

wire() { # NUMBER PARENT [MODEL]: our NIC under PARENT, joined to one for the NVMe-TCP target and to nothing else
  qemu+=(-netdev "hubport,id=host$1,hubid=$1" -netdev "hubport,id=target$1,hubid=$1")
  qemu+=(-device "${3:-virtio-net-pci},netdev=host$1,bus=$2,romfile=,mac=52:54:00:00:01:0$1")
  qemu+=(-device "virtio-net-pci,netdev=target$1,bus=pcie.0,romfile=,mac=52:54:00:00:02:0$1")
}
