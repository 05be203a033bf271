# What `cmake --install` and CPack add to the libraries. The components are runtime, development,
# tools and bench. The bench may link WiredTiger, which is under the GPL, so no package holds it.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/deltaleaf")
install(DIRECTORY include/deltaleaf TYPE INCLUDE COMPONENT development)
install(EXPORT deltaleaf-targets NAMESPACE deltaleaf:: FILE deltaleafConfig.cmake
        DESTINATION "${package_dir}" COMPONENT development)
write_basic_package_version_file(deltaleafConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/deltaleafConfigVersion.cmake"
        DESTINATION "${package_dir}" COMPONENT development)
install(FILES LICENSE TYPE DOC COMPONENT runtime)

# Installs a program's manual page and completion, and the pages of docs/ that follow `component`.
# The program prints the first two itself, so they list exactly the flags that it takes.
function(deltaleaf_install_manual target name component)
  list(TRANSFORM ARGN PREPEND docs/ OUTPUT_VARIABLE guides)
  install(FILES ${guides} TYPE DOC COMPONENT ${component})
  if(CMAKE_CROSSCOMPILING)
    message(STATUS "The manual page and completion of ${name} are left out: it cannot run here")
    return()
  endif()
  set(folder "${PROJECT_BINARY_DIR}/manual")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${folder}/${name}.1" "${folder}/${name}.bash"
                     COMMAND ${target} --manual > ${name}.1
                     COMMAND ${target} --completion > ${name}.bash
                     DEPENDS ${target} WORKING_DIRECTORY "${folder}")
  add_custom_target(${name}-manual ALL DEPENDS "${folder}/${name}.1" "${folder}/${name}.bash")
  install(FILES "${folder}/${name}.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1"
          COMPONENT ${component})
  install(FILES "${folder}/${name}.bash" RENAME ${name}
          DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" COMPONENT ${component})
endfunction()

if(DELTALEAF_BUILD_TOOLS)
  install(TARGETS deltaleaf_cli COMPONENT tools)
  deltaleaf_install_manual(deltaleaf_cli deltaleaf tools tools.md backups.md migrating.md)
endif()
if(TARGET deltaleaf-emu)
  deltaleaf_install_manual(deltaleaf-emu deltaleaf-emu tools emulator.md)
endif()
if(TARGET deltaleaf-bench)
  deltaleaf_install_manual(deltaleaf-bench deltaleaf-bench bench bench.md workloads.md drives.md)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_CONTACT "The deltaleaf authors")
  set(CPACK_PACKAGE_DESCRIPTION "The libraries, their headers, and the command-line tools.")
  set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
  set(CPACK_COMPONENTS_ALL runtime development tools)
  set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION database)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # The static libraries link against these.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "liburing-dev, libxxhash-dev, libzstd-dev, liblz4-dev, zlib1g-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS fuse3)
  include(CPack)
endif()
