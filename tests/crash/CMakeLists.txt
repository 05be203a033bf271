deltaleaf_add_test(crash_tests
  SOURCES child_process.cpp recovery_check.cpp scenario.cpp seeded_store_ids.cpp simulator.cpp
          tour.cpp trace_audit.cpp
          no_space_test.cpp sigkill_test.cpp simulator_test.cpp throwing_device_test.cpp
  SERIAL_SOURCES damage_test.cpp damaged_range_test.cpp full_device_test.cpp opening_test.cpp
                 live_reader_test.cpp process_end_test.cpp reader_kill_test.cpp
                 twig_log_faults_test.cpp wal_test.cpp
  LIBRARIES deltaleaf_test_support
  THREADED "*_threads*:*BackgroundThreads*")
target_compile_definitions(crash_tests PRIVATE
                           DELTALEAF_GOLDEN_DIR="${PROJECT_SOURCE_DIR}/tests/golden")

# It replaces operator new, so it is a program of its own.
deltaleaf_add_test(allocation_tests
  SOURCES allocation_failure_test.cpp failing_new.cpp tour.cpp
  LIBRARIES deltaleaf_test_support
  THREADED "*_threads*")
# Once GCC inlines these operators, it takes their free() for a mismatch.
set_source_files_properties(failing_new.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
