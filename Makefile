PYTHON ?= python3
ARGS ?=

ifdef ROS_DISTRO
# A sourced ROS installation supplies rclpy, so the third-party wheels stay out.
VENV ?= .venv-$(ROS_DISTRO)
VENV_FLAGS = --system-site-packages
RUN_TARGET = .
ROS_EXTRA =
else
VENV ?= .venv
RUN_TARGET = .[ros]
ROS_EXTRA = ,ros
endif
BIN = $(VENV)/bin
# Importing these compiles their loops, which the first run would otherwise wait for.
LOOPS = tape hardware.safety.bounds trials.steps.vision perception.markers.tracker \
	perception.markerless.tracker
COMPILE = $(BIN)/python -m compileall -q eigendex_ros && $(BIN)/python -c \
	'$(foreach module,$(LOOPS),import eigendex_ros.$(module);)'

.PHONY: run test bench

run: $(VENV)/.run
	$(BIN)/eigendex run tool_task $(ARGS)

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv --upgrade-deps $(VENV_FLAGS) $(VENV)

$(VENV)/.run: setup.py | $(BIN)/pip
	$(BIN)/pip install -e '$(RUN_TARGET)'
	$(COMPILE)
	touch $@

$(VENV)/.dev: setup.py constraints-dev.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints-dev.txt -e '.[dev,train,hardware,cluster$(ROS_EXTRA)]'
	$(COMPILE)
	touch $@ $(VENV)/.run

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)
