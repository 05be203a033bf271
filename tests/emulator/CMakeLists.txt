pkg_check_modules(DELTALEAF_CODECS REQUIRED IMPORTED_TARGET libzstd zlib)
deltaleaf_add_test(emulator_test SOURCES drive_test.cpp faults_test.cpp flash_test.cpp
                   LIBRARIES deltaleaf::emulator PkgConfig::DELTALEAF_CODECS)

if(TARGET deltaleaf-emu)
  foreach(topic mount commands flash programs fio)
    deltaleaf_add_python_test(emulator_${topic} test_${topic}.py)
  endforeach()
endif()
if(TARGET deltaleaf-emu AND TARGET deltaleaf-bench)
  deltaleaf_add_python_test(emulator_agreement test_agreement.py)
  deltaleaf_add_python_test(emulator_bench_on_flash test_bench_on_flash.py)
endif()
