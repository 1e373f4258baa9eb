from tests.support.function_check import bare_python, notebook, opened
