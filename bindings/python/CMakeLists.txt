# pip runs this through scikit-build-core. The project's own build does not include it.
cmake_minimum_required(VERSION 3.22)
project(deltaleaf_python LANGUAGES C CXX)

set(DELTALEAF_BUILT_IN "" CACHE PATH
    "A finished release build of this checkout, whose libraries are linked and not compiled again")
get_filename_component(checkout ../.. ABSOLUTE)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_features(_native PRIVATE cxx_std_20)
target_compile_options(_native PRIVATE -O2 -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# As one unit the headers are read once, and the hot path is inlined across its files.
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      EXPORT_COMPILE_COMMANDS ON)
# The process may also load a libdeltaleaf.so of another version, and the two must not mix.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)

# The build's pkg-config file knows which system libraries the archive needs.
function(link_built_library library)
  string(REPLACE "_" "-" name ${library})
  set(archive "${DELTALEAF_BUILT_IN}/lib/lib${library}.a")
  if(NOT EXISTS "${archive}")
    message(FATAL_ERROR "There is no ${archive}. Finish that build first.")
  endif()
  file(STRINGS "${DELTALEAF_BUILT_IN}/${name}.pc" flags REGEX "^Libs.private:")
  string(REPLACE "Libs.private:" "" flags "${flags}")
  separate_arguments(flags UNIX_COMMAND "${flags}")
  target_link_libraries(_native PRIVATE "${archive}" ${flags})
endfunction()

if(DELTALEAF_BUILT_IN)
  target_include_directories(_native PRIVATE "${checkout}/include")
  link_built_library(deltaleaf_emulator)
  link_built_library(deltaleaf)
else()
  # The project leaves the emulator out where its codecs are missing, and says nothing.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(EMULATOR_CODECS REQUIRED libzstd liblz4 zlib)
  add_subdirectory("${checkout}" deltaleaf EXCLUDE_FROM_ALL)
  target_link_libraries(_native PRIVATE deltaleaf::emulator deltaleaf::deltaleaf)
endif()

install(TARGETS _native LIBRARY DESTINATION deltaleaf)
install(FILES "${checkout}/LICENSE" DESTINATION "${SKBUILD_METADATA_DIR}/licenses")
