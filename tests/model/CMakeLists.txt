deltaleaf_add_test(model_tests
  SOURCES log_block_test.cpp random_operations_test.cpp
  LIBRARIES deltaleaf_test_support)
