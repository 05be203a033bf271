file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
if(NOT (TARGET deltaleaf_bench_rocksdb AND TARGET deltaleaf_bench_wiredtiger))
  list(FILTER sources EXCLUDE REGEX "/(hooks|peer_[^/]*)_test.cpp$")
endif()
deltaleaf_add_test(bench_test SOURCES ${sources} LIBRARIES deltaleaf_bench)
target_compile_options(bench_test PRIVATE -O1)
set_source_files_properties(published_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            DELTALEAF_JOBS="${PROJECT_SOURCE_DIR}/bench/jobs")

# test_run.py becomes the test bench_run, and so on.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE "^test_(.*)\\.py$" "bench_\\1" name "${script}")
  deltaleaf_add_python_test(${name} ${script})
endforeach()
