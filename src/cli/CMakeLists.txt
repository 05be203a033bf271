find_package(nlohmann_json REQUIRED)
find_library(DELTALEAF_CSV_LIBRARY csv REQUIRED)

# The text formats, apart from the commands so that they test and fuzz without a store.
file(GLOB format_sources CONFIGURE_DEPENDS formats/*.cpp)
add_library(deltaleaf_cli_formats STATIC child_process.cpp encoding.cpp streams.cpp
  transcoded_input.cpp ${format_sources})
deltaleaf_target_defaults(deltaleaf_cli_formats)
target_link_libraries(deltaleaf_cli_formats PUBLIC deltaleaf_program
                      PRIVATE nlohmann_json::nlohmann_json "${DELTALEAF_CSV_LIBRARY}")

file(GLOB command_sources CONFIGURE_DEPENDS commands/*.cpp)
add_executable(deltaleaf_cli main.cpp arguments.cpp interruption.cpp ${command_sources})
deltaleaf_target_defaults(deltaleaf_cli)
set_target_properties(deltaleaf_cli PROPERTIES OUTPUT_NAME deltaleaf UNITY_BUILD_BATCH_SIZE 16)
target_link_libraries(deltaleaf_cli PRIVATE deltaleaf_cli_formats deltaleaf::deltaleaf
                      nlohmann_json::nlohmann_json)
