# These time the library's inner parts, so unlike the rest of bench/ they see its private headers.
add_executable(deltaleaf-microbench held_reader_benchmarks.cpp leaf_benchmarks.cpp
               recovery_benchmarks.cpp)
deltaleaf_target_defaults(deltaleaf-microbench)
target_include_directories(deltaleaf-microbench PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(deltaleaf-microbench PRIVATE deltaleaf::deltaleaf benchmark::benchmark_main)

# It measures its own process, so it is a program of its own.
add_executable(deltaleaf-sharingbench sharing_benchmarks.cpp)
deltaleaf_target_defaults(deltaleaf-sharingbench)
target_link_libraries(deltaleaf-sharingbench PRIVATE deltaleaf::emulator deltaleaf::deltaleaf
                      benchmark::benchmark_main)
