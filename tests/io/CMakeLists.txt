pkg_check_modules(DELTALEAF_IO_TEST_URING REQUIRED IMPORTED_TARGET liburing)

# Scratch directories and loop devices, which the drive tests use too.
add_library(deltaleaf_io_fixtures STATIC scratch.cpp)
deltaleaf_target_defaults(deltaleaf_io_fixtures)

deltaleaf_add_test(io_tests
  SOURCES file_device_test.cpp file_system_test.cpp guest_test.cpp opening_test.cpp
          partial_file_test.cpp pretended_file_system.cpp syscall_faults.cpp syscall_fault_test.cpp
  LIBRARIES deltaleaf_io_fixtures PkgConfig::DELTALEAF_IO_TEST_URING ${CMAKE_DL_LIBS})
target_include_directories(io_tests PRIVATE "${PROJECT_SOURCE_DIR}/src")
