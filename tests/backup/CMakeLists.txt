deltaleaf_add_test(backup_tests
  SOURCES fixture.cpp folder_calls.cpp during_writes_test.cpp
  SERIAL_SOURCES c_api_test.cpp changes_test.cpp cost_test.cpp damage_test.cpp folder_test.cpp
                 interruption_test.cpp random_backups_test.cpp stream_test.cpp
  LIBRARIES deltaleaf_test_support
  THREADED "*DuringWrites*")
set_target_properties(backup_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 6)
# folder_calls.cpp stands between the library and these.
foreach(call fsync mkdirat pread renameat unlinkat write)
  target_link_options(backup_tests PRIVATE LINKER:--wrap=${call})
endforeach()
