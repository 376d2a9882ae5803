"""Logs more to stderr than a pipe holds."""

import sys

for row in range(100_000):
    print("migrated row", row, file=sys.stderr)
print("done")
