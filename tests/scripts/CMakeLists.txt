deltaleaf_add_python_test(report test_report.py)
deltaleaf_add_python_test(targets test_targets.py)
deltaleaf_add_python_test(suite test_suite.py)
deltaleaf_add_python_test(tune test_tune.py)
