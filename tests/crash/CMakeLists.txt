deltaleaf_add_test(crash_tests
  SOURCES recovery_check.cpp scenario.cpp simulator.cpp trace_audit.cpp
          simulator_test.cpp
  LIBRARIES deltaleaf_test_support)
