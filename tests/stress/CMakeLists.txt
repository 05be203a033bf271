deltaleaf_add_test(stress_tests
  SOURCES blocked_read_test.cpp commit_test.cpp observations.cpp race_test.cpp
          refresh_test.cpp runtime_test.cpp
          transfer_test.cpp writers_test.cpp
  LIBRARIES deltaleaf_test_support)
