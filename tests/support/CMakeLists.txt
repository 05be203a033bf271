# What the black-box tests share. It needs no test framework, so the simulator links it too.
add_library(deltaleaf_test_support STATIC
            check.cpp checked_cursor.cpp data.cpp history.cpp ledger.cpp model.cpp stores.cpp
            threads.cpp watched_device.cpp
            workload.cpp workload_reads.cpp workload_upkeep.cpp workload_writes.cpp)
deltaleaf_target_defaults(deltaleaf_test_support)
target_include_directories(deltaleaf_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(deltaleaf_test_support PUBLIC deltaleaf::deltaleaf deltaleaf::emulator
                      Threads::Threads)
if(DELTALEAF_SANITIZE)
  set_source_files_properties(stores.cpp PROPERTIES COMPILE_DEFINITIONS DELTALEAF_SANITIZED)
endif()
