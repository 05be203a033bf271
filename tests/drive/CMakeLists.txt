deltaleaf_add_test(drive_tests SOURCES device_test.cpp measuring_test.cpp source_test.cpp
                   LIBRARIES deltaleaf_bench_drive deltaleaf_io_fixtures)
# A program of its own, because it replaces ioctl().
deltaleaf_add_test(drive_admin_test SOURCES admin_test.cpp LIBRARIES deltaleaf_bench_drive)
deltaleaf_add_python_test(drive_comparisons test_comparison.py)
