import pytest

from jupyter_capacity.model.resources import Resources
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.request import parse_size


def demand(**fields):
    return demand_of(parse_size(fields))


def advice(**fields):
    return {each.code: each.message for each in advise(parse_size(fields))}


@pytest.mark.parametrize(
    "fields", [{}, {"deploy_mode": "client", "executor_gpus": 0, "input_size": "1t"}]
)
def test_a_request_without_a_size_is_one_smallest_container(fields):
    assert (demand(**fields).driver, demand(**fields).executors) == (None, 0)
    assert advice(**fields) == {}


@pytest.mark.parametrize(
    ("fields", "memory_mib"),
    [
        ({"executors": 1}, 1024 + 384),
        ({"executor_memory": "8g"}, 8192 + 819),
        ({"executor_memory": "8g", "executor_memory_overhead_factor": 0.25}, 8192 + 2048),
        ({"executor_memory_overhead": "0", "executor_memory_overhead_factor": 2}, 1024),
        ({"executor_pyspark_memory": "2g", "executor_offheap_memory": "1g"}, 1408 + 3072),
        ({"executors": 1, "executor_pyspark_memory": "2g", "python": False}, 1408),
    ],
)
def test_an_executor_is_more_than_its_heap(fields, memory_mib):
    assert demand(**fields).executor.memory_mib == memory_mib


def test_in_client_mode_only_the_drivers_gpus_take_room():
    driver = {"driver_memory": "10g", "driver_cores": 3, "driver_gpus": 1}
    assert demand(**driver).driver == Resources(512 + 384, 1, 1)
    assert demand(**driver, am_memory="4g", am_cores=2).driver == Resources(4096 + 409, 2, 1)
    assert demand(**driver, am_memory="4g", deploy_mode="cluster").driver == Resources(11264, 3, 1)


@pytest.mark.parametrize(
    ("fields", "executors"),
    [
        ({"executor_gpus": 1}, 2),
        ({"executors": 0}, 0),
        ({"dynamic_allocation": True}, 1),
        ({"min_executors": 3, "max_executors": 900}, 3),
        ({"min_executors": 3, "executors": 5}, 5),
        ({"min_executors": 3, "dynamic_allocation": False}, 2),
    ],
)
def test_executors_at_the_start(fields, executors):
    assert demand(**fields).executors == executors


@pytest.mark.parametrize(
    "fields",
    [
        {"executors": 2},
        {"executors": 4, "executor_memory": "8g", "executor_cores": 2, "input_size": "25g"},
        {"executors": 10, "executor_memory": "8g", "executor_cores": 4, "data_partitions": 80},
        {"executor_memory": "2g", "executor_cores": 4, "python": False},
    ],
)
def test_a_sensible_job_gets_no_advice(fields):
    assert advice(**fields) == {}


@pytest.mark.parametrize(
    ("code", "fields", "remedy", "remedied"),
    [
        (
            "too_few_partitions",
            {"executors": 20, "executor_cores": 2, "task_cores": 2, "data_partitions": 8},
            "the partition count to at least 40",
            {"data_partitions": 40},
        ),
        (
            "too_few_partitions",
            {"executors": 300},
            "spark.sql.shuffle.partitions to at least 600",
            {"data_partitions": 600},
        ),
        (
            "partitions_too_large",
            {"executor_memory": "4g", "input_size": "1t"},
            "spark.sql.shuffle.partitions to at least 8192",
            {"data_partitions": 8192},
        ),
        ("heap_too_large", {"executor_memory": "64g"}, "to 24g", {"executor_memory": "24g"}),
        ("heap_too_small", {"driver_memory": "256m"}, "least 512m", {"driver_memory": "512m"}),
        (
            "too_many_cores",
            {"executor_cores": 16, "python": False},
            "spark.executor.cores to 5",
            {"executor_cores": 5},
        ),
        (
            "python_overhead_too_small",
            {"executor_memory": "2g", "executor_cores": 4},
            "spark.executor.memoryOverhead to 2g",
            {"executor_memory_overhead": "2g"},
        ),
        (
            "python_overhead_too_small",
            {"executor_memory": "16g", "executor_memory_overhead": "384m"},
            "spark.executor.memoryOverhead to 4g",
            {"executor_memory_overhead": "4g"},
        ),
        ("no_executors", {"executors": 0}, "at least one", {"executors": 1}),
    ],
)
def test_advice_says_what_to_set_and_setting_it_ends_the_advice(code, fields, remedy, remedied):
    assert list(advice(**fields)) == [code]
    assert remedy in advice(**fields)[code]
    assert advice(**fields | remedied) == {}
