# Uses the action as a project would, on the demo. Other projects name it as OWNER/brood@COMMIT.
name: Action

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  demo:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - run: go build -o bin/demo ./demo
      - id: brood
        uses: ./
        with:
          run: bin/demo -brood brood
          max-memory: 2G
          timeout: 10m
          flags: --fail-on-leak --fail-on-crash --kill-leaks
        env:
          CHROME: google-chrome
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: brood-report
          path: |
            ${{ steps.brood.outputs.json }}
            ${{ steps.brood.outputs.html }}
