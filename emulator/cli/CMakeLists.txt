pkg_check_modules(DELTALEAF_FUSE IMPORTED_TARGET fuse3)
if(NOT DELTALEAF_FUSE_FOUND)
  message(STATUS "deltaleaf-emu is left out: it needs libfuse3 (Debian: libfuse3-dev and fuse3)")
  return()
endif()
pkg_check_modules(DELTALEAF_XXHASH REQUIRED IMPORTED_TARGET libxxhash)
find_package(nlohmann_json REQUIRED)

# The program uses parts of the drive that only the static library holds.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../mount/*.cpp ../volume/*.cpp)
add_executable(deltaleaf-emu ${sources})
deltaleaf_target_defaults(deltaleaf-emu)
target_include_directories(deltaleaf-emu PRIVATE ..)
target_compile_definitions(deltaleaf-emu PRIVATE FUSE_USE_VERSION=35 _FILE_OFFSET_BITS=64)
target_link_libraries(deltaleaf-emu PRIVATE deltaleaf_emulator deltaleaf_program
                      nlohmann_json::nlohmann_json PkgConfig::DELTALEAF_FUSE
                      PkgConfig::DELTALEAF_XXHASH)
# Reports are rare, and optimising the JSON library would triple the file's compile time.
set_source_files_properties(../mount/report.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS deltaleaf-emu COMPONENT tools)
