deltaleaf_add_test(stress_tests
  SOURCES commit_test.cpp race_test.cpp transfer_test.cpp writers_test.cpp
  LIBRARIES deltaleaf_test_support)
