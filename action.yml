name: brood
description: Run a command, and report its peak memory, its processes and its leaks in the job summary.
branding:
  icon: activity
  color: green

inputs:
  run:
    description: The command, as in a step's run. Bash runs it with -e and -o pipefail.
    required: true
  max-memory:
    description: >-
      Fail if the job's peak memory, private and shared, is above this size, such as 2G. By default there is no limit.
    default: ""
  warn-at:
    description: >-
      Print a warning when the job's memory passes this size, or this percentage of the memory available to it.
      The default is 90%. Use off for no warning.
    default: ""
  stop-at:
    description: >-
      End the job when its memory passes this size, or this percentage of the memory available to it, such as 95%.
      By default there is no limit.
    default: ""
  timeout:
    description: >-
      End the job after this time, such as 20m, and report what still ran. By default a hung job runs
      until the runner cancels it, which gives a report too.
    default: ""
  warn-stall:
    description: >-
      Print what the job waits for once no process and no test has begun or ended for this time.
      The default is 5m. Use off for no warning.
    default: ""
  checkpoint:
    description: >-
      How often to save the report while the job runs, in case brood is killed. The default is 5s. Use off for never.
    default: ""
  flags:
    description: More flags for brood run, split at white space, such as --fail-on-leak --kill-leaks.
    default: ""
  working-directory:
    description: Where the command runs.
    default: "."
  brood:
    description: The path or name of an installed brood. By default brood is built with the runner's Go.
    default: ""
  sudo:
    description: >-
      Use sudo for exact tracking; the command itself gets no privilege. If sudo is missing or needs a password,
      brood warns and tracks without it. Use false on a runner that has the brood agent.
    default: "true"

outputs:
  json:
    description: The path of the report as JSON.
    value: ${{ steps.brood.outputs.json }}
  html:
    description: The path of the report as a web page.
    value: ${{ steps.brood.outputs.html }}

runs:
  using: composite
  steps:
    - id: brood
      shell: bash
      # Inputs reach the shell only as variables, never as part of its script.
      env:
        BROOD_INPUT_RUN: ${{ inputs.run }}
        BROOD_INPUT_MAX_MEMORY: ${{ inputs.max-memory }}
        BROOD_INPUT_WARN_AT: ${{ inputs.warn-at }}
        BROOD_INPUT_STOP_AT: ${{ inputs.stop-at }}
        BROOD_INPUT_TIMEOUT: ${{ inputs.timeout }}
        BROOD_INPUT_WARN_STALL: ${{ inputs.warn-stall }}
        BROOD_INPUT_CHECKPOINT: ${{ inputs.checkpoint }}
        BROOD_INPUT_FLAGS: ${{ inputs.flags }}
        BROOD_INPUT_DIRECTORY: ${{ inputs.working-directory }}
        BROOD_INPUT_BROOD: ${{ inputs.brood }}
        BROOD_INPUT_SUDO: ${{ inputs.sudo }}
      run: exec bash "$GITHUB_ACTION_PATH/deploy/action/run.sh"
    # In a container job, the runner abandons a cancelled step, and no signal reaches it.
    - if: always() && steps.brood.outputs.json && !steps.brood.outputs.reported
      shell: bash
      env:
        BROOD_REPORT: ${{ steps.brood.outputs.json }}
      run: exec bash "$GITHUB_ACTION_PATH/deploy/action/abandoned.sh"
