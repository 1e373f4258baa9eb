"""What is sent into kernels and targets, which lack the package."""

import ast
from importlib.resources import files

_FOLDER = files("jupyter_capacity.functions")


def test_the_folder_keeps_to_python_3_9_and_imports_nothing_of_ours():
    for file in _FOLDER.rglob("*.py"):
        parts = file.relative_to(_FOLDER).parts
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 9))):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                assert "jupyter_capacity" not in ast.unparse(node), file
                assert getattr(node, "level", 0) <= len(parts), file


def test_a_target_is_sent_only_what_it_imports(notebook):
    report = notebook.check(
        """
        import pathlib
        def job():
            sent = set(pathlib.Path(sys.modules["_function_check"].__file__).parent.rglob("*.py"))
            imported = {getattr(each, "__file__", None) for each in sys.modules.values()}
            assert sent and set(map(str, sent)) <= imported
            assert not any("kernel" in each.parts[-3:] for each in sent)
        """,
        run=True,
    )
    assert (report.ok, report.called) == (True, True), report
