deltaleaf_add_test(cli_tests SOURCES text_test.cpp LIBRARIES deltaleaf_cli_formats)

foreach(topic backups commands files full_disk load manual merge_expiry other_stores tables upgrade)
  deltaleaf_add_python_test(cli.${topic} test_${topic}.py)
endforeach()
