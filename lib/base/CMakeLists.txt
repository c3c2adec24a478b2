nvmebalance_library(base SOURCES cpu_set.cpp error.cpp text.cpp time.cpp PUBLIC fmt::fmt tl::expected ${CMAKE_DL_LIBS})
