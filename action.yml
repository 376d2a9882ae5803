name: brood
description: Run a command, and report its peak of private and shared memory, its processes and its leaks in the job summary.
branding:
  icon: activity
  color: green

inputs:
  run:
    description: The command, as in a step's run. Bash runs it with -e and -o pipefail.
    required: true
  max-memory:
    description: Fail if the job's memory, private and shared, peaks above this size, such as 2G. By default there is no limit.
    default: ""
  warn-at:
    description: Print a line in the log when the job's memory passes this size, or percentage of its room. By default 90%. Use off for none.
    default: ""
  stop-at:
    description: End the job when its memory passes this size, or percentage of its room, such as 95%. By default there is no such level.
    default: ""
  timeout:
    description: End the job after this time, such as 20m, and say what still ran. By default there is no limit.
    default: ""
  checkpoint:
    description: How often to save the report while the job runs, so that one is left if brood is killed. Use off for never.
    default: 5s
  flags:
    description: More flags for brood run, split at white space, such as --fail-on-leak --kill-leaks.
    default: ""
  working-directory:
    description: Where the command runs.
    default: "."
  brood:
    description: A brood that is installed already, by path or name. By default one is built with the runner's Go.
    default: ""
  sudo:
    description: Collect through sudo. If that is missing or wants a password, warn and take the next source. Use false beside an agent.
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
        BROOD_INPUT_CHECKPOINT: ${{ inputs.checkpoint }}
        BROOD_INPUT_FLAGS: ${{ inputs.flags }}
        BROOD_INPUT_DIRECTORY: ${{ inputs.working-directory }}
        BROOD_INPUT_BROOD: ${{ inputs.brood }}
        BROOD_INPUT_SUDO: ${{ inputs.sudo }}
      run: exec bash "$GITHUB_ACTION_PATH/deploy/action/run.sh"
