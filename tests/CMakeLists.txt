find_package(GTest REQUIRED)
include(GoogleTest)
# The system's own comes first, since it sees the modules that apt installs.
find_program(DELTALEAF_PYTHON python3 HINTS /usr/bin REQUIRED)

# deltaleaf_add_test(NAME SOURCES file... [LIBRARIES target...] [THREADED filter]
#                    [SERIAL_SOURCES file...])
# Under ThreadSanitizer, CTest runs only the tests that THREADED's GoogleTest filter names, and
# SERIAL_SOURCES, which have none of those, are not built.
function(deltaleaf_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "THREADED" "SOURCES;SERIAL_SOURCES;LIBRARIES")
  set(filter "")
  if(arg_THREADED AND DELTALEAF_SANITIZE MATCHES thread)
    set(filter TEST_FILTER "${arg_THREADED}")
  else()
    list(APPEND arg_SOURCES ${arg_SERIAL_SOURCES})
  endif()
  add_executable(${name} ${arg_SOURCES})
  deltaleaf_target_defaults(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PRIVATE deltaleaf::deltaleaf GTest::gmock GTest::gtest_main
                        ${arg_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES ${filter}
                       PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

# deltaleaf_add_python_test(NAME FILE): a unittest file, which finds the programs in $DELTALEAF_BIN.
function(deltaleaf_add_python_test name file)
  add_test(NAME ${name} COMMAND "${DELTALEAF_PYTHON}" -B -m unittest -v "${file}"
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS python TIMEOUT 300
                       ENVIRONMENT "DELTALEAF_BIN=${PROJECT_BINARY_DIR}/bin")
endfunction()

foreach(kind support unit io emulator model backup crash stress fuzz golden)
  add_subdirectory(${kind})
endforeach()
add_subdirectory(c_api)
if(DELTALEAF_BUILD_TOOLS)
  add_subdirectory(cli)
endif()
if(DELTALEAF_INSTALL AND NOT DELTALEAF_SANITIZE)
  add_subdirectory(packaging)
endif()
if(DELTALEAF_BUILD_BENCH)
  add_subdirectory(bench)
  add_subdirectory(drive)
  add_subdirectory(scripts)
endif()
