# run.sh builds these with Clang. Other builds only list their sources, for the linter.
option(DELTALEAF_FUZZ "Link the fuzzers with libFuzzer" OFF)

set(src "${PROJECT_SOURCE_DIR}/src")
set(decoder_fuzzers backup extent free_map inner_node superblock twig_log wal_group)

function(deltaleaf_fuzz_defaults target)
  deltaleaf_target_defaults(${target})
  target_include_directories(${target} PRIVATE "${src}" "${PROJECT_SOURCE_DIR}/include"
                             "${PROJECT_SOURCE_DIR}/tests")
endfunction()

add_library(fuzz_harness OBJECT EXCLUDE_FROM_ALL any_checksum.cpp entry_point.cpp)
deltaleaf_fuzz_defaults(fuzz_harness)

if(DELTALEAF_FUZZ)
  # The decoders build far sooner than the whole library.
  file(GLOB decoder_sources CONFIGURE_DEPENDS "${src}/base/*.cpp" "${src}/format/*.cpp")
  list(REMOVE_ITEM decoder_sources "${src}/base/checksum.cpp")
  add_library(fuzz_decoders STATIC EXCLUDE_FROM_ALL ${decoder_sources}
              "${src}/tree/node/leaf_decoder.cpp" "${src}/memory/arena.cpp"
              "${src}/memory/budget_plan.cpp")
  deltaleaf_fuzz_defaults(fuzz_decoders)
  pkg_check_modules(FUZZ_CODECS REQUIRED IMPORTED_TARGET libzstd liblz4)
  target_compile_definitions(fuzz_decoders PRIVATE DELTALEAF_WITH_CODECS)
  target_link_libraries(fuzz_decoders PRIVATE PkgConfig::FUZZ_CODECS)
endif()

foreach(name IN LISTS decoder_fuzzers ITEMS store)
  if(DELTALEAF_FUZZ)
    add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}_fuzzer.cpp)
    # The harness comes first, so its checksum wins over the library's.
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)
    target_link_libraries(${name}_fuzzer PRIVATE fuzz_harness
                          $<IF:$<STREQUAL:${name},store>,deltaleaf::emulator,fuzz_decoders>)
  else()
    add_library(${name}_fuzzer OBJECT EXCLUDE_FROM_ALL ${name}_fuzzer.cpp)
  endif()
  deltaleaf_fuzz_defaults(${name}_fuzzer)
endforeach()
