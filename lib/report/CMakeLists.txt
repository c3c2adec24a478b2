nvmebalance_library(report
  SOURCES
    advice_section.cpp
    change_rows.cpp
    changes.cpp
    controller_section.cpp
    grid.cpp
    harms.cpp
    json.cpp
    metrics.cpp
    overload_rows.cpp
    page.cpp
    phrases.cpp
    queue_rows.cpp
    script.cpp
    status_json.cpp
    status_screen.cpp
    status_view.cpp
    table.cpp
    trial.cpp
    unit_json.cpp
    units.cpp
    volumes.cpp
  PUBLIC nb_plan nb_trial nb_policy nb_observe nb_topology nb_discover
  PRIVATE nlohmann_json::nlohmann_json)
