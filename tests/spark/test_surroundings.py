"""Commands as they are found in chats, logs and other tools."""

import pytest

from jupyter_capacity.kernel.starts import Start
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.spark.layers.pasted import pasted_layers
from jupyter_capacity.spark.layers.reading import Files
from tests.support.spark_commands import notes, read

SUBMIT = "spark-submit --num-executors 3 --executor-memory 6g job.py"
HEAP = "spark.executor.memory=6g"
GCLOUD = "gcloud dataproc jobs submit pyspark job.py --cluster c"


@pytest.mark.parametrize(
    "text",
    [
        f"```bash\n{SUBMIT}\n```",
        f"It's:\r\n\r\n```\r\npip install x\r\n```\r\nthen\r\n~~~sh\r\n{SUBMIT}\r\n~~~\r\n",
        f"`{SUBMIT}`",
        '```json\n{"numExecutors": 3, "executorMemory": "6g"}\n```',
        str(SUBMIT.split()),
        f"[2026-01-05, 02:00:01 UTC] {{hook.py:88}} INFO - Running: {SUBMIT.split()}",
        f"Running command: ['/bin/bash', '-c', '{SUBMIT}']",
        f"2026-01-05 02:00:01,332 INFO Spark-Submit cmd: {SUBMIT}",
        f"+ {SUBMIT}",
        f"0 2 * * * {SUBMIT}",
        f"Just run `{SUBMIT}` now.",
        "$ spark-submit \\\n> --num-executors 3 \\\n> --executor-memory 6g \\\n> job.py",
        f"> ```\n> {SUBMIT}\n> ```",
        f"> /opt/spark/bin/{SUBMIT}",
        f'> "$SPARK_HOME/bin/spark-submit" {SUBMIT[13:]}',
        f"$ {SUBMIT[:30]} --conf \\\n> '{HEAP}' \\\n> job.py",
        *(
            f"{SUBMIT[:30]} \\\n  {redirection} \\\n  {SUBMIT[30:]}"
            for redirection in ("> spark.log", ">> /var/log/spark/out", "> spark-submit.log 2>&1")
        ),
        f"```\nexport SPARK_EXECUTOR_MEMORY=6g\n```\nthen\n```\n{SUBMIT[:30]} job.py\n```",
        f"2026-01-05 02:00:01 INFO {SUBMIT[:30]} \\\n2026-01-05 02:00:01 INFO {SUBMIT[30:]}",
        f"{GCLOUD} --properties=spark.executor.instances=3,spark.executor.memory=6g -- --x=1",
        f"{GCLOUD} \\\n --properties '^#^spark.jars=a,b#spark.executor.instances=3#{HEAP}'",
        f'N=3\n{GCLOUD} --region $R --properties "spark.executor.instances=$N,{HEAP}"',
    ],
)
def test_the_command_is_found(text):
    request = read(text).request
    assert (request.executors, request.executor_memory, request.unread) == (3, "6g", None)


@pytest.mark.parametrize("rest", ["", "--properties-file=sizes.conf", "$MORE"])
def test_a_dataproc_job_whose_size_is_elsewhere_is_unread(rest):
    assert read(f"{GCLOUD} {rest}").request.unread


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("<spark-opts>--num-executors 2\n--executor-memory 20G</spark-opts>", "Oozie"),
        ("--num-executors 2\n  --executor-memory 20G</spark-opts>", "Oozie"),
        ("apiVersion: sparkoperator.k8s.io/v1beta2\nkind: SparkApplication", "SparkApplication"),
        ("SparkSubmitOperator(task_id='a', executor_memory='20g')", "Airflow"),
        ("gcloud dataproc batches submit pyspark job.py", "Dataproc Serverless"),
        ("gcloud dataproc jobs submit hive -e 'select 1'", "only those of Spark"),
    ],
)
def test_what_is_not_read_is_named(text, named):
    with pytest.raises(InvalidInput, match=named):
        read(text)


def test_a_kernelspec_that_spark_would_not_start_with_gets_a_note():
    spec = '{"argv": ["python"], "env": {"PYSPARK_SUBMIT_ARGS": "--master yarn%s"}}'
    assert "must end in pyspark-shell" in notes(spec % "")["missing_pyspark_shell"]
    assert notes(spec % " pyspark-shell") == {}


@pytest.mark.parametrize(
    ("text", "account"),
    [
        ("HADOOP_USER_NAME=etl spark-submit a.py", "etl"),
        ("spark-submit --principal etl/host@A.ORG --keytab k a.py", "etl"),
        ("kinit -kt etl.keytab etl@A.ORG\nspark-submit a.py", "etl"),
        ("kinit -R\nspark-submit a.py", "analyst"),
    ],
)
def test_a_command_may_submit_as_another_account(text, account):
    here = Start("", {"HADOOP_USER_NAME": "analyst"})
    assert here.account_for(pasted_layers(text, {}, Files())) == account
