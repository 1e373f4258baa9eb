PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
# The tests start Python hundreds of times, and each would compile what it imports again.
unexport PYTHONDONTWRITEBYTECODE

HAS_JAVA := $(shell command -v java)
FRONTEND := jupyter_capacity/labextension/package.json
FRONTEND_LINK := $(VENV)/share/jupyter/labextensions/jupyter-capacity
FRONTEND_SOURCES := $(shell find src schema style -type f -not -path '*/__tests__/*')

.PHONY: demo test test-quick lint lint-quick test-python test-on-hadoop test-off-hadoop \
	test-other-pythons test-frontend test-browser generate install install-tests dist clean

demo: install $(if $(filter --hub,$(ARGS)),$(VENV)/.hub) \
		$(if $(filter --hadoop,$(ARGS)),$(VENV)/.spark)
	$(VENV)/bin/jupyter capacity demo $(ARGS)

# Longest first, so that parallel jobs end together.
test: test-browser test-on-hadoop test-off-hadoop test-other-pythons lint test-frontend

# These tests mostly wait, so even two cores can serve four workers.
test-quick: lint-quick test-frontend
	$(VENV)/bin/pytest --numprocesses=4 --dist=loadfile -m "not hadoop and not hub" \
		--ignore=tests/hub --ignore=tests/integration $(ARGS)

lint: lint-quick install
	$(VENV)/bin/mypy
	$(VENV)/bin/jlpm lint

lint-quick: $(VENV)/.tests
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/lint-imports

test-python: install-tests
	$(VENV)/bin/pytest $(ARGS)

test-on-hadoop: install-tests
	$(VENV)/bin/pytest -m hadoop

test-off-hadoop: install-tests
	$(VENV)/bin/pytest -m "not hadoop"

test-other-pythons: install-tests
	$(VENV)/bin/pytest tests/functions/other_pythons.py $(ARGS)

test-frontend: install
	$(VENV)/bin/jlpm test

test-browser: install-tests
	$(VENV)/bin/jlpm test:ui $(ARGS)

# It does not build the frontend first, since that needs the types that this writes.
generate: $(VENV)/.tests node_modules/.installed
	$(VENV)/bin/python scripts/generate_settings.py > docs/reference/settings.md
	$(VENV)/bin/python scripts/generate_openapi.py > jupyter_capacity/server/openapi.yaml
	$(VENV)/bin/jlpm generate

install: $(FRONTEND)

install-tests: $(VENV)/.tests install $(VENV)/launchpad $(if $(HAS_JAVA),$(VENV)/pyspark3) \
	$(if $(and $(HAS_JAVA),$(shell command -v micromamba)),$(VENV)/oldest-spark)

$(VENV)/.package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet "pip>=25.1" "jupyter-builder>=1.3,<2"
	rm -rf $(FRONTEND_LINK)
	SKIP_JUPYTER_BUILDER=1 $(VENV)/bin/pip install --quiet --editable .
	touch $@

node_modules/.installed: package.json yarn.lock | $(VENV)/.package
	$(VENV)/bin/jlpm install --immutable
	touch $@

$(FRONTEND): $(FRONTEND_SOURCES) node_modules/.installed $(VENV)/.package
	rm -rf lib
	$(VENV)/bin/jlpm build
	rm -rf $(FRONTEND_LINK)
	mkdir -p $(dir $(FRONTEND_LINK))
	ln -s "$(CURDIR)/$(dir $(FRONTEND))" $(FRONTEND_LINK)
	touch $@

$(VENV)/.hub: $(VENV)/.package
	$(VENV)/bin/pip install --quiet --group demo-hub
	touch $@

$(VENV)/.spark: $(VENV)/.package
	$(VENV)/bin/pip install --quiet --group cluster
	touch $@

# PySpark is large and useless without Java; gssapi needs Kerberos's headers to build.
$(VENV)/.tests: $(VENV)/.package
	$(VENV)/bin/pip install --quiet --group dev $(if $(HAS_JAVA),--group cluster) \
		$(if $(shell command -v krb5-config),gssapi)
	touch $@

$(VENV)/launchpad: | $(VENV)/.package
	$(VENV)/bin/pip install --quiet --no-deps --target $@ jupyterlab-launchpad==1.2.1

$(VENV)/pyspark3: | $(VENV)/.package
	$(VENV)/bin/pip install --quiet --no-compile --target $@ "pyspark==3.5.*"

# It runs on neither our Python nor our Java.
$(VENV)/oldest-spark: | $(VENV)/.package
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --override-channels \
		--channel conda-forge python=3.8 openjdk=11 pip
	$@/bin/python -m pip install --quiet --no-compile ipykernel pyspark==3.1.1 || (rm -rf $@; false)

dist: install-tests
	$(VENV)/bin/python -m build

clean:
	rm -rf $(VENV) node_modules lib dist jupyter_capacity/labextension
