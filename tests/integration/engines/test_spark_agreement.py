"""Some cells of the benchmark: each is checked, and then run by real Spark."""

from contextlib import contextmanager

import pytest

from tests.support.notebook import Notebook
from tests.support.server import running_server
from tests.support.spark import require_pyspark, require_pyspark_3
from tests.support.spark_functions.cases import Case, read_cases
from tests.support.spark_functions.experiment import run
from tests.support.spark_functions.sites import local_site, yarn_site

pytestmark = pytest.mark.timeout(900)

CASES = {case.name: case for case in read_cases("development")}
WITH_A_SAMPLE, WITHOUT, CHOSEN = "with a sample", "without a sample", "in a chosen target"
# What the bytecode and the loading show by themselves.
SEEN_WITHOUT_A_SAMPLE = [
    *("udf_after_use", "udf_imports_a_missing_package", "udf_calls_a_udf", "star_import_round"),
    *("context_imported_on_a_worker", "accumulator_read", "broadcast_of_a_notebooks_class"),
    *("package_added_as_a_zip", "attribute_added_to_a_module", "method_of_a_job"),
]
ON_YARN = [
    *("udf_meets_a_null", "udf_text_for_int", "broadcast_of_a_dict", "file_added", "task_context"),
    *("variable_set_in_the_notebook", "partition_returns_nothing", "series_too_short"),
    *("series_fails_on_one_row", "iterator_of_series", "apply_in_pandas_with_the_key"),
    *("apply_in_pandas_misnames_a_column", "table_function", "dict_with_other_keys"),
]
# The check's own call must get these right too, since a chosen target has no other.
ALSO_IN_A_TARGET = [
    *("first_of_two_uses_fails", "columns_by_keyword", "columns_by_the_wrong_keyword"),
    *("vector_taken_for_an_object", "vector_taken_for_its_fields", "numpy_on_its_way_into_to_df"),
]
ONLY_SPARK_KNOWS = [
    *("use_in_a_comprehension_fails", "comprehension_skips_other_columns", "sql_with_a_clause"),
    *("filter_on_a_udf_of_text", "filter_guards_its_udf", "partition_meets_an_empty_one"),
    *("cogroup_lacks_a_column", "state_for_each_key", "state_of_another_type"),
    *("helper_names_its_column", "helper_loops_over_columns", "earlier_line_fills_the_nulls"),
    *("output_replaces_its_input", "output_that_replaces_its_input_fails"),
    *("schema_added_to_in_place", "filter_after_the_udf_runs_first", "udf_made_in_each_turn"),
    *("filter_on_the_output_comes_too_late", "batch_of_one_partition_lacks_a_column"),
    *("registered_function_gives_a_list", "registered_lambda_gives_numpy"),
    *("lambda_without_parameters", "nulls_are_filtered_before_the_shuffle"),
    *("filter_with_an_effect_comes_before_to_df", "variable_gets_another_step_before_to_df"),
    *("next_filter_meets_a_null", "next_reduction_meets_text", "numpy_passes_a_filter_into_to_df"),
    *("function_fails_before_its_next_step", "arrays_go_into_a_join"),
    *("loop_pairs_functions_with_columns", "first_function_of_a_loop_fails"),
    *("first_subset_of_a_loop_fails", "grouped_output_replaces_its_input"),
    "triples_go_into_a_reduction",
]
ON_SPARK_3 = [
    *("udf_after_use", "udf_float_for_int", "udf_numpy_float", "udf_returns_a_struct"),
    *("udf_tuple_without_a_type", "udf_decimal", "broadcast_of_a_dict", "file_added"),
    *("session_on_a_worker", "table_function_yields_bare_values", "output_replaces_its_input"),
]
# With the words of the error, if Spark passes another number of arguments.
PARAMETERS = {
    "pairs.map(lambda key, count: key)": "missing 1 required",
    "pairs.reduceByKey(lambda a: a)": "but 2 were given",
    "pairs.mapPartitions(lambda index, rows: rows)": "missing 1 required",
    "pairs.mapPartitionsWithIndex(lambda rows: rows)": "but 2 were given",
    "pairs.mapPartitionsWithIndex(lambda index, rows=(): list(rows))": None,
    "trips.mapInPandas(lambda key, pdfs: pdfs, trips.schema)": "missing 1 required",
    "trips.groupBy('city').applyInPandas(lambda pdf, n=2: pdf.head(n), trips.schema)": "'tuple'",
}
_JOB = "class Job:\n def top(self, pdf): return pdf\n def keyed(self, key, pdf): ...\njob = Job()\n"
_APPLY = "trips.groupBy('city').applyInPandas({}, trips.schema)".format
PARAMETERS |= {
    _JOB + _APPLY("job.top"): "counts 2",
    _JOB + _APPLY("job.keyed"): "counts 3",
    _JOB + _APPLY("lambda rows: job.top(rows)"): None,
    _APPLY("lambda pdf, a=1, b=2: pdf"): "counts 3",
    _APPLY("lambda *args: args[-1]"): "counts 0",
    "top = pandas_udf(lambda key, pdf: pdf, trips.schema, F.PandasUDFType.GROUPED_MAP)\n"
    "trips.groupBy('city').apply(top)": None,
}
CASES |= {
    job: Case(job, f"{job}.collect()", [words] if words else [], may_give_nulls=False)
    for job, words in PARAMETERS.items()
}


@contextmanager
def kernel_on(site):
    with running_server(None) as server:
        server.add_kernelspec("pyspark", site)
        with Notebook(server, "pyspark") as notebook:
            yield notebook


def assert_agreement(notebook, name, *measures):
    result = run(notebook, CASES[name], list(measures))
    assert result.works != bool(result.case.culprits), result
    for measure in measures:
        assert result.answers[measure].ok == result.works, result
        assert result.names_the_culprits(measure), result


def test_on_yarn_executors_with_an_archive(hadoop_cluster, tmp_path):
    pyspark = require_pyspark()
    with kernel_on(yarn_site(hadoop_cluster, pyspark, tmp_path)) as notebook:
        for name in SEEN_WITHOUT_A_SAMPLE:
            assert_agreement(notebook, name, WITH_A_SAMPLE, WITHOUT)
        for name in ALSO_IN_A_TARGET:
            assert_agreement(notebook, name, WITH_A_SAMPLE, CHOSEN)
        for name in (*ON_YARN, *ONLY_SPARK_KNOWS, *PARAMETERS):
            assert_agreement(notebook, name, WITH_A_SAMPLE)


def test_on_spark_3(tmp_path):
    pyspark = require_pyspark_3()
    with kernel_on(local_site(pyspark, tmp_path)) as notebook:
        for name in ON_SPARK_3:
            assert_agreement(notebook, name, WITH_A_SAMPLE)
