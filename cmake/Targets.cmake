# Settings that every target of this project shares. They stay private, so a consumer gets none.

# Clang refuses a precompiled header whose flags differ from a file's, where GCC skips it.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(DELTALEAF_PRECOMPILE OFF)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_EXTENSIONS OFF)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  find_program(DELTALEAF_CCACHE ccache)
  if(DELTALEAF_CCACHE AND NOT DELTALEAF_PRECOMPILE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${DELTALEAF_CCACHE}")
  endif()
endif()

if(DELTALEAF_SANITIZE)
  add_compile_options(-fsanitize=${DELTALEAF_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DELTALEAF_SANITIZE})
endif()

function(deltaleaf_target_defaults target)
  set_property(GLOBAL APPEND PROPERTY DELTALEAF_TARGETS ${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Small files spend most of their time on the same headers, so several compile as one unit.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${DELTALEAF_UNITY} UNITY_BUILD_BATCH_SIZE 10)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         # GCC 12 sees overlaps in std::string concatenation that cannot happen.
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                         $<$<BOOL:${DELTALEAF_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()
