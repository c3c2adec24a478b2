# scripts/package builds the tree, and defines `tree` and `package_version`.
%global debug_package %{nil}
%global _build_id_links none
# The tree is stripped and compressed already.
%global __os_install_post %{nil}
# Enterprise Linux 8 reads this, whatever the building rpm prefers.
%global _binary_payload w6.xzdio

Name:           nvmebalance
Version:        %{package_version}
Release:        1
Summary:        Keep NVMe interrupts and workers beside the CPUs that submit I/O
Group:          System Environment/Daemons
# Ours, the kernel module's, and those of the libraries that are linked in.
License:        MIT AND GPL-2.0-only AND BSD-2-Clause AND BSD-3-Clause AND CC0-1.0 AND LGPL-2.1-or-later AND LGPL-3.0-or-later AND Zlib AND bzip2-1.0.6
ExclusiveArch:  x86_64
Requires:       systemd >= 239
Suggests:       dkms
Suggests:       nvme-cli

%description
nvmebalance sees which CPUs submit to each NVMe controller, and moves the
finishing work next to them: interrupts for PCIe, and the worker and network
receive path for NVMe-TCP. It explains each change, and puts every value back
when it stops. Installing it changes nothing until its service is enabled.

%prep

%build

%install
cp -a %{tree}/. %{buildroot}

%check
%{buildroot}/usr/bin/nvmebalance check-config --quiet %{buildroot}/etc/nvmebalance/policy.yaml

%post
if [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi

%preun
# At an upgrade the new files are in place already. If they are of this version, its kernel module stays.
if [ "$1" -eq 0 ]; then
  /usr/libexec/nvmebalance/retire remove %{version} || :
elif [ "$(/usr/bin/nvmebalance --version)" != "nvmebalance %{version}" ]; then
  /usr/libexec/nvmebalance/retire upgrade %{version} || :
fi

%postun
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" -ge 1 ]; then systemctl try-restart nvmebalance.service || :; fi
fi

%files
%dir /etc/nvmebalance
%dir /etc/nvmebalance/policy.d
%config(noreplace) /etc/nvmebalance/policy.yaml
/usr/bin/nvmebalance
/usr/lib/systemd/system/nvmebalance*
/usr/libexec/nvmebalance
/usr/share/bash-completion/completions/nvmebalance
/usr/share/zsh/site-functions/_nvmebalance
/usr/share/nvmebalance
/usr/src/nvmebalance-%{version}
%doc /usr/share/doc/nvmebalance
%doc /usr/share/man/man5/*
%doc /usr/share/man/man8/*
%license /usr/share/licenses/nvmebalance
