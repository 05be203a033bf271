deltaleaf_add_test(golden_tests SOURCES contents.cpp golden_test.cpp upgrade_test.cpp
                   LIBRARIES deltaleaf_test_support)
target_include_directories(golden_tests PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(golden_tests PRIVATE DELTALEAF_GOLDEN_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(make_golden EXCLUDE_FROM_ALL contents.cpp make_golden.cpp)
deltaleaf_target_defaults(make_golden)
set_target_properties(make_golden PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
target_link_libraries(make_golden PRIVATE deltaleaf_test_support)
