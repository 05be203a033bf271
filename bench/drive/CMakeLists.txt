# Not through pkg-config: Debian's libnvme.pc asks for packages that libnvme-dev does not bring.
find_library(DELTALEAF_NVME_LIBRARY nvme REQUIRED)
find_path(DELTALEAF_NVME_INCLUDE_DIR libnvme.h REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE drive_sources CONFIGURE_DEPENDS "*.cpp")
add_library(deltaleaf_bench_drive STATIC ${drive_sources})
deltaleaf_target_defaults(deltaleaf_bench_drive)
target_include_directories(deltaleaf_bench_drive SYSTEM PRIVATE ${DELTALEAF_NVME_INCLUDE_DIR})
target_link_libraries(deltaleaf_bench_drive PUBLIC deltaleaf_bench_util
                      PRIVATE ${DELTALEAF_NVME_LIBRARY} nlohmann_json::nlohmann_json)
