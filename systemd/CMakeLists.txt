# Not below the prefix: this is where Debian 12 keeps units, and it is searched wherever /usr is merged.
set(NVMEBALANCE_UNIT_DIR /lib/systemd/system CACHE PATH "Where to install the systemd units")

install(FILES nvmebalance.service nvmebalance-port.socket nvmebalance-port@.service
        DESTINATION ${NVMEBALANCE_UNIT_DIR})
install(FILES perf-counters.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/nvmebalance)
