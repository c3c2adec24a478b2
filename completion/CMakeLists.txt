set(NVMEBALANCE_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions
    CACHE STRING "Where zsh looks for completions: share/zsh/site-functions on systems other than Debian")

install(FILES nvmebalance.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME nvmebalance)
install(FILES nvmebalance.zsh DESTINATION ${NVMEBALANCE_ZSH_DIR} RENAME _nvmebalance)
