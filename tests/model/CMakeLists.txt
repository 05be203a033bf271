deltaleaf_add_test(model_tests
  SOURCES expiry_test.cpp held_snapshots_test.cpp merge_test.cpp monitoring_test.cpp
          random_operations_test.cpp
          range_removal_test.cpp
  SERIAL_SOURCES batch_test.cpp byte_counts_test.cpp copy_test.cpp cursor_test.cpp estimate_test.cpp
                 giving_back_test.cpp limits_test.cpp log_block_test.cpp long_key_test.cpp
                 old_transaction_test.cpp packed_layout_test.cpp
                 point_read_test.cpp seek_cost_test.cpp short_scan_test.cpp space_test.cpp
                 transaction_test.cpp twig_log_test.cpp
  LIBRARIES deltaleaf_test_support
  THREADED "*_threads*:*BackgroundThread*:Model.Default*:Model.ARealFile*")
