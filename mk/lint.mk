.PHONY: lint-python lint-js

lint: lint-python lint-js

# Debian's own Python, whatever PATH has first, is the one that sees its packages.
# Its pluggy has no types, and so neither have pytest's decorators.
lint-python:
	@$(INSTALL_PACKAGES) flake8 mypy python3-typeshed $(PYTEST_PACKAGES)
	/usr/bin/python3 -m flake8 --max-line-length 100 bench internal
	/usr/bin/python3 -m mypy --strict --cache-dir .cache/mypy bench/peers bench/work
	/usr/bin/python3 -m mypy --strict --allow-untyped-decorators --cache-dir .cache/mypy internal/adapter/src

lint-js: node-modules
	NODE_PATH=.cache/node/node_modules .cache/node/node_modules/.bin/eslint --max-warnings 0 .
	.cache/node/node_modules/.bin/tsc -p internal/adapter
	.cache/node/node_modules/.bin/tsc -p internal/view/page
