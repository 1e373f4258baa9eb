pytest_plugins = ["jupyter_capacity.testing.fixtures"]
