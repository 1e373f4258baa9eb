"""The wrappers of Ray and Dask. No cluster of either is started."""

import pytest


@pytest.mark.parametrize(
    ("wrapper", "expression", "serializer"),
    [
        ("ray.remote", "job", "ray"),
        ("ray.remote(num_cpus=2)", "job.remote", "ray"),
        ("dask.delayed", "job", "cloudpickle"),
    ],
)
def test_the_function_inside_is_checked(notebook, wrapper, expression, serializer):
    source = f"import dask, ray\nrate = 2\n@{wrapper}\ndef job(n): return rate / n"
    report = notebook.check(source, expression, args=(1,))
    assert (report.ok, report.called, report.serializer) == (True, True, serializer)
    assert "ZeroDivisionError" in notebook.check("", expression, args=(0,)).problems[0].message
    assert notebook.check("rate = threading.Lock()", expression).problems[0].path == "rate"


def test_an_actor_is_checked_as_its_class(notebook):
    source = "import ray\n@ray.remote\nclass job:\n def __init__(self): import absent"
    assert notebook.check(source).problems[0].path == "absent"


def test_a_task_that_starts_tasks_starts_no_cluster_and_is_not_blamed(notebook):
    source = "import ray\ninner = ray.remote(lambda: 1)\njob = ray.remote(lambda: inner.remote())"
    report = notebook.check(source, run=True)
    assert (report.ok, report.call_ending) == (True, "stopped")
    assert "needed a Ray cluster" in report.warnings[0].message


def test_a_delayed_call_is_no_function(notebook):
    with pytest.raises(ValueError, match="cannot be called"):
        notebook.check("import dask\njob = dask.delayed(len)([])")


def test_a_pandas_dataframe_reaches_a_dask_function_as_it_is(notebook):
    notebook.run(
        """
        import pandas
        fares = pandas.DataFrame({"fare": ["1", "2", "x", "4"]}, index=list("abcd"))
        def job(pdf): return pdf.fare.astype(float), pdf.loc["a"]
        """
    )
    assert notebook.check(sample="fares[:2]").ok
    assert "row 3 of the sample: `fare='x'`" in notebook.check(sample="fares").problems[0].message


def test_a_dask_function_with_further_arguments_gets_no_made_up_one(notebook):
    notebook.run("import pandas\ndef job(pdf, rate): return pdf * rate")
    with pytest.raises(ValueError, match="takes `pdf`, `rate`, but called by frame it would get 1"):
        notebook.check(sample="pandas.DataFrame([1])", source="fares.map_partitions(job, 2)")
