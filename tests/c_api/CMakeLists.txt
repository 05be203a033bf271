deltaleaf_add_test(c_api_tests SOURCES c_api_test.cpp exit_test.cpp merge_test.cpp
                   LIBRARIES deltaleaf_test_support)
