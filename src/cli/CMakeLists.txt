find_package(nlohmann_json REQUIRED)

# The text formats, apart from the commands so that they test and fuzz without a store.
add_library(deltaleaf_cli_formats STATIC encoding.cpp streams.cpp
  formats/dump_reader.cpp formats/line_reader.cpp formats/lmdb_reader.cpp formats/lmdb_writer.cpp
  formats/rocksdb_reader.cpp formats/wiredtiger_reader.cpp)
deltaleaf_target_defaults(deltaleaf_cli_formats)
target_link_libraries(deltaleaf_cli_formats PUBLIC deltaleaf_program)

add_executable(deltaleaf_cli main.cpp arguments.cpp interruption.cpp
  commands/dump.cpp commands/inspect.cpp commands/load.cpp commands/records.cpp commands/removal.cpp
  commands/stat.cpp commands/upkeep.cpp)
deltaleaf_target_defaults(deltaleaf_cli)
set_target_properties(deltaleaf_cli PROPERTIES OUTPUT_NAME deltaleaf)
target_link_libraries(deltaleaf_cli PRIVATE deltaleaf_cli_formats deltaleaf::deltaleaf
                      nlohmann_json::nlohmann_json)
