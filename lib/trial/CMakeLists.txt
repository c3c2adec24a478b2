nvmebalance_library(trial SOURCES comparison.cpp student.cpp PUBLIC nb_model)
