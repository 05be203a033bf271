deltaleaf_add_test(unit_tests
  SOURCES base_test.cpp checkpoint_policy_test.cpp committer_test.cpp format_test.cpp rules_test.cpp
          space_test.cpp terabytes_test.cpp timeline_test.cpp tree_test.cpp
  LIBRARIES deltaleaf::emulator
  THREADED "-Terabytes.*:*PastTheFirstGibibyte")
target_include_directories(unit_tests PRIVATE "${PROJECT_SOURCE_DIR}/src")
if(NOT DELTALEAF_SANITIZE)
  deltaleaf_add_test(without_codecs_tests
    SOURCES without_codecs_test.cpp "${PROJECT_SOURCE_DIR}/src/format/codec.cpp"
    LIBRARIES deltaleaf::emulator)
  target_include_directories(without_codecs_tests PRIVATE "${PROJECT_SOURCE_DIR}/src")
endif()
deltaleaf_add_python_test(layers test_layers.py)
