# Uses the action as a project would, on the demo. Other projects name it as OWNER/brood@COMMIT.
name: Action

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  whole-job:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          max-memory: 4G
          flags: --fail-on-leak --fail-on-crash --kill-leaks
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go build -o bin/demo ./demo
      - run: bin/demo -brood brood
        env:
          CHROME: google-chrome
      - id: brood
        if: always()
        uses: ./
        with:
          track: stop
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: brood-whole-job
          path: |
            ${{ steps.brood.outputs.json }}
            ${{ steps.brood.outputs.html }}

  demo:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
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
