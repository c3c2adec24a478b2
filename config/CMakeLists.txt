# The program reads /etc whatever the prefix, so a copy under another prefix's etc is only an example.
install(CODE "
  set(directory \"${CMAKE_INSTALL_SYSCONFDIR}\")
  if(CMAKE_INSTALL_PREFIX MATCHES \"^/usr/?$\")
    cmake_path(ABSOLUTE_PATH directory BASE_DIRECTORY /)
  else()
    cmake_path(ABSOLUTE_PATH directory BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}/\")
  endif()
  set(policy \"\$ENV{DESTDIR}\${directory}/nvmebalance/policy.yaml\")
  file(MAKE_DIRECTORY \"\$ENV{DESTDIR}\${directory}/nvmebalance/policy.d\")
  if(EXISTS \"\${policy}\" OR IS_SYMLINK \"\${policy}\")
    message(STATUS \"Keeping: \${policy}\")
  else()
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/policy.yaml\" DESTINATION \"\${directory}/nvmebalance\")
  endif()")

install(FILES grafana-dashboard.json kubernetes.yaml nvme-tcp-unbound.conf policy.schema.json prometheus-alerts.yaml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/nvmebalance)
