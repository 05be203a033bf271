deltaleaf_add_test(crash_tests
  SOURCES child_process.cpp recovery_check.cpp scenario.cpp simulator.cpp trace_audit.cpp
          damage_test.cpp no_space_test.cpp opening_test.cpp sigkill_test.cpp simulator_test.cpp
          wal_test.cpp
  LIBRARIES deltaleaf_test_support
  THREADED "*_threads*:*BackgroundThreads*")
