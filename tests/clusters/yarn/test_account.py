"""Whom Hadoop takes a process for. test_secured_site.py has a real ticket."""

import pytest

from jupyter_capacity.clusters.yarn.account import hadoop_account, local_name
from jupyter_capacity.model.accounts import unix_account

RULES = """
RULE:[2:$1@$0](rm@AD.ORG)s/.*/yarn/
RULE:[1:$1@$0](.*@AD\\.ORG)s/(.*)\\.(.*)@.*/$1_$2//L
DEFAULT"""


@pytest.mark.parametrize(
    ("principal", "realm", "account"),
    [("rm/host", "AD.ORG", "yarn"), ("A.User", "AD.ORG", "a_user"), ("Etl/host", "B.ORG", "Etl")],
)
def test_a_principal_goes_through_the_sites_rules(principal, realm, account):
    assert local_name(principal, realm, RULES) == account


def test_without_kerberos_it_is_the_variable_or_the_unix_account():
    assert hadoop_account({"JUPYTERHUB_USER": "hub", "USER": "shell"}) == unix_account()
    assert hadoop_account({"HADOOP_USER_NAME": "etl"}) == "etl"


def test_under_kerberos_it_is_unknown_without_a_ticket(tmp_path):
    secured = "<name>hadoop.security.authentication</name><value>kerberos</value>"
    (tmp_path / "core-site.xml").write_text(
        f"<configuration><property>{secured}</property></configuration>"
    )
    variables = {"HADOOP_CONF_DIR": str(tmp_path), "KRB5CCNAME": str(tmp_path / "none")}
    assert hadoop_account(variables | {"HADOOP_USER_NAME": "etl"}) is None
