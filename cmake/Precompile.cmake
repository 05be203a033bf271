# Precompiled system headers, which take about a third off a full build. Targets share them, so
# there is one for each set of flags: the libraries', the programs' and the tests'.

function(deltaleaf_add_precompiled_headers kind)
  set(holder deltaleaf_headers_${kind})
  set(source "${PROJECT_BINARY_DIR}/${holder}.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT "")
  add_library(${holder} OBJECT EXCLUDE_FROM_ALL "${source}")
  deltaleaf_target_defaults(${holder})
  target_precompile_headers(${holder} PRIVATE
    <algorithm> <array> <atomic> <chrono> <condition_variable> <filesystem> <functional> <map>
    <memory> <mutex> <optional> <span> <string> <thread> <unordered_map> <vector>)
  if(kind STREQUAL "library")
    set_target_properties(${holder} PROPERTIES POSITION_INDEPENDENT_CODE ON
                          CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  elseif(kind STREQUAL "test")
    find_package(GTest REQUIRED)
    target_link_libraries(${holder} PRIVATE GTest::gmock)
    target_precompile_headers(${holder} PRIVATE <gtest/gtest.h>)
  endif()
endfunction()

# Call it once every target is complete.
function(deltaleaf_use_precompiled_headers)
  get_property(targets GLOBAL PROPERTY DELTALEAF_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    get_target_property(is_library ${target} POSITION_INDEPENDENT_CODE)
    if("GTest::gmock" IN_LIST libraries)
      set(kind test)
    elseif(is_library)
      set(kind library)
    else()
      set(kind program)
    endif()
    if(NOT TARGET deltaleaf_headers_${kind})
      deltaleaf_add_precompiled_headers(${kind})
    endif()
    target_precompile_headers(${target} REUSE_FROM deltaleaf_headers_${kind})
    # For a file with flags of its own, GCC reads the plain headers.
    set_target_properties(${target} PROPERTIES PCH_WARN_INVALID OFF)
  endforeach()
endfunction()
