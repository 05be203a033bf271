pkg_check_modules(DELTALEAF_URING REQUIRED IMPORTED_TARGET liburing)
pkg_check_modules(DELTALEAF_XXHASH REQUIRED IMPORTED_TARGET libxxhash)

set(sources "")
foreach(layer base io format memory space wal versions tree commit checkpoint runtime ops engine
              backup api capi)
  file(GLOB_RECURSE layer_sources CONFIGURE_DEPENDS "${layer}/*.cpp")
  list(APPEND sources ${layer_sources})
  # A layer compiled as one unit builds several times faster, and is inlined across its files.
  set(group ${layer})
  if(layer MATCHES "^(memory|space|wal|versions)$")
    set(group storage)
  elseif(layer MATCHES "^(commit|checkpoint|runtime|ops|engine|api)$")
    set(group engine)
  endif()
  list(FILTER layer_sources EXCLUDE REGEX "/capi/")
  set_source_files_properties(${layer_sources} PROPERTIES UNITY_GROUP ${group})
endforeach()

add_library(deltaleaf STATIC ${sources})
add_library(deltaleaf::deltaleaf ALIAS deltaleaf)
deltaleaf_target_defaults(deltaleaf)
set_target_properties(deltaleaf PROPERTIES POSITION_INDEPENDENT_CODE ON
                      UNITY_BUILD_MODE GROUP
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(deltaleaf PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(deltaleaf PRIVATE DELTALEAF_VERSION="${PROJECT_VERSION}")
target_link_libraries(deltaleaf PRIVATE PkgConfig::DELTALEAF_URING PkgConfig::DELTALEAF_XXHASH
                      Threads::Threads)

pkg_check_modules(DELTALEAF_PACKING IMPORTED_TARGET libzstd liblz4)
option(DELTALEAF_WITH_CODECS "Support Options::compression, with zstd and LZ4"
       ${DELTALEAF_PACKING_FOUND})
# It stands alone, so that a test can link another build of it.
set_source_files_properties(format/codec.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(DELTALEAF_WITH_CODECS)
  set_source_files_properties(format/codec.cpp PROPERTIES COMPILE_DEFINITIONS DELTALEAF_WITH_CODECS)
  target_link_libraries(deltaleaf PRIVATE PkgConfig::DELTALEAF_PACKING)
endif()

include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::DELTALEAF_XXHASH)
check_symbol_exists(XXH3_64bits_withSeed_dispatch xxh_x86dispatch.h DELTALEAF_HAVE_XXHASH_DISPATCH)
unset(CMAKE_REQUIRED_LIBRARIES)
if(DELTALEAF_HAVE_XXHASH_DISPATCH)
  target_compile_definitions(deltaleaf PRIVATE DELTALEAF_HAVE_XXHASH_DISPATCH)
endif()
