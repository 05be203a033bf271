pkg_check_modules(DELTALEAF_URING REQUIRED IMPORTED_TARGET liburing)
pkg_check_modules(DELTALEAF_XXHASH REQUIRED IMPORTED_TARGET libxxhash)

set(sources "")
foreach(layer base io format store wal cache tree db)
  file(GLOB_RECURSE layer_sources CONFIGURE_DEPENDS "${layer}/*.cpp")
  list(APPEND sources ${layer_sources})
endforeach()

add_library(deltaleaf STATIC ${sources})
add_library(deltaleaf::deltaleaf ALIAS deltaleaf)
deltaleaf_target_defaults(deltaleaf)
set_target_properties(deltaleaf PROPERTIES POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(deltaleaf PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(deltaleaf PRIVATE DELTALEAF_VERSION="${PROJECT_VERSION}")
target_link_libraries(deltaleaf PRIVATE PkgConfig::DELTALEAF_URING PkgConfig::DELTALEAF_XXHASH
                      Threads::Threads)
