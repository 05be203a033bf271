pkg_check_modules(DELTALEAF_ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(DELTALEAF_ZLIB REQUIRED IMPORTED_TARGET zlib)

add_library(deltaleaf_emulator STATIC
  drive/block_meter.cpp drive/codec.cpp drive/emulated_drive.cpp drive/medium.cpp
  drive/mount_counters.cpp drive/presets.cpp
  flash/block_map.cpp flash/erase_units.cpp flash/flash_meter.cpp
  faults/faulty_drive.cpp faults/faulty_medium.cpp faults/volatile_medium.cpp)
add_library(deltaleaf::emulator ALIAS deltaleaf_emulator)
deltaleaf_target_defaults(deltaleaf_emulator)
set_target_properties(deltaleaf_emulator PROPERTIES EXPORT_NAME emulator
                      POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(deltaleaf_emulator
                           PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(deltaleaf_emulator PRIVATE PkgConfig::DELTALEAF_ZSTD
                      PkgConfig::DELTALEAF_ZLIB Threads::Threads)

if(DELTALEAF_BUILD_TOOLS)
  add_subdirectory(cli)
endif()
