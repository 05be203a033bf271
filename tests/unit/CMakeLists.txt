deltaleaf_add_test(unit_tests SOURCES base_test.cpp format_test.cpp tree_test.cpp)
target_include_directories(unit_tests PRIVATE "${PROJECT_SOURCE_DIR}/src")
