deltaleaf_add_test(cli_tests SOURCES text_test.cpp LIBRARIES deltaleaf_cli_formats)

foreach(topic commands files full_disk load merge_expiry other_stores upgrade)
  deltaleaf_add_python_test(cli.${topic} test_${topic}.py)
endforeach()
