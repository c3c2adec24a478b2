find_program(SCDOC scdoc REQUIRED)

foreach(page nvmebalance.8 nvmebalance.yaml.5)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${page}.scd)
  # Through a draft, so that a failure leaves no half page that looks up to date.
  add_custom_command(OUTPUT ${page} DEPENDS ${source}
                     COMMAND ${SCDOC} < ${source} > ${page}.new
                     COMMAND ${CMAKE_COMMAND} -E rename ${page}.new ${page})
  list(APPEND pages ${page})
  string(REGEX MATCH "[0-9]$" section ${page})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
