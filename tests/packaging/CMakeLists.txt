# run.sh builds the library twice more, so scripts/test.sh runs it as a step of its own.
deltaleaf_add_python_test(doc_samples test_doc_samples.py)
set_property(TEST doc_samples APPEND PROPERTY ENVIRONMENT "CC=${CMAKE_C_COMPILER}"
             "CXX=${CMAKE_CXX_COMPILER}")
