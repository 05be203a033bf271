find_package(nlohmann_json REQUIRED)
include(peers.cmake)

file(GLOB util_sources CONFIGURE_DEPENDS util/*.cpp)
add_library(deltaleaf_bench_util STATIC ${util_sources})
target_include_directories(deltaleaf_bench_util PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(deltaleaf_bench_util PUBLIC deltaleaf_program deltaleaf::emulator
                      deltaleaf::deltaleaf Threads::Threads)

# GCC 12 takes the unused alternatives of a std::variant for uninitialised reads.
target_compile_options(deltaleaf_bench_util PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

file(GLOB meter_sources CONFIGURE_DEPENDS meter/*.cpp)
add_library(deltaleaf_bench_meter STATIC ${meter_sources})
target_link_libraries(deltaleaf_bench_meter PUBLIC deltaleaf_bench_util)

add_subdirectory(drive)

# The readers of users' samples and traces. Those of dumps are the deltaleaf program's.
if(NOT TARGET deltaleaf_cli_formats)
  add_subdirectory("${PROJECT_SOURCE_DIR}/src/cli" cli EXCLUDE_FROM_ALL)
endif()
find_library(DELTALEAF_CSV_LIBRARY csv REQUIRED)
file(GLOB input_sources CONFIGURE_DEPENDS input/*.cpp)
add_library(deltaleaf_bench_input STATIC ${input_sources})
target_link_libraries(deltaleaf_bench_input PUBLIC deltaleaf_bench_util PRIVATE
                      deltaleaf_cli_formats nlohmann_json::nlohmann_json "${DELTALEAF_CSV_LIBRARY}")

file(GLOB sources CONFIGURE_DEPENDS workload/*.cpp config/*.cpp run/*.cpp output/*.cpp suite/*.cpp
     engines/*.cpp run/scenarios/*.cpp)
list(FILTER sources EXCLUDE REGEX "/engines/(rocksdb|wiredtiger|lmdb)[^/]*$")
add_library(deltaleaf_bench STATIC ${sources})
target_compile_definitions(deltaleaf_bench PRIVATE DELTALEAF_VERSION="${PROJECT_VERSION}")
target_link_libraries(deltaleaf_bench PUBLIC deltaleaf_bench_meter deltaleaf_bench_drive
                      deltaleaf_bench_input nlohmann_json::nlohmann_json)
set_target_properties(deltaleaf_bench PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(folder workload config run run/scenarios output suite engines)
  file(GLOB folder_sources ${folder}/*.cpp)
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${folder_sources} PROPERTIES UNITY_GROUP ${group})
endforeach()

deltaleaf_bench_peer(rocksdb rocksdb/db.h)
deltaleaf_bench_peer(wiredtiger wiredtiger.h)
deltaleaf_bench_peer(lmdb lmdb.h)
if(TARGET deltaleaf_bench_wiredtiger)
  target_link_options(deltaleaf_bench_wiredtiger INTERFACE
                      "LINKER:--export-dynamic-symbol=deltaleaf_bench_wiredtiger_hook")
endif()

add_executable(deltaleaf-bench main.cpp)
target_link_libraries(deltaleaf-bench PRIVATE deltaleaf_bench)
set_target_properties(deltaleaf-bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS deltaleaf-bench COMPONENT bench)

foreach(target deltaleaf_bench_util deltaleaf_bench_meter deltaleaf_bench_input deltaleaf_bench
               deltaleaf-bench)
  deltaleaf_target_defaults(${target})
endforeach()

find_package(benchmark QUIET)
if(benchmark_FOUND AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/micro/CMakeLists.txt")
  add_subdirectory(micro)
endif()
