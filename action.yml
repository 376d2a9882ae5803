name: brood
description: Run a command, and report its processes, peak memory and leaks in the job summary.
branding:
  icon: activity
  color: green

inputs:
  run:
    description: The command, as in a step's run. Bash runs it with -e and -o pipefail.
    required: true
  flags:
    description: More flags for brood run, split at white space, such as --max-memory 2G --fail-on-leak.
    default: ""
  working-directory:
    description: Where the command runs.
    default: "."
  brood:
    description: A brood that is installed already, by path or name. By default one is built with the runner's Go.
    default: ""
  sudo:
    description: Collect through sudo, which must ask for no password. Use false as root, or beside an agent.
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
        BROOD_INPUT_FLAGS: ${{ inputs.flags }}
        BROOD_INPUT_DIRECTORY: ${{ inputs.working-directory }}
        BROOD_INPUT_BROOD: ${{ inputs.brood }}
        BROOD_INPUT_SUDO: ${{ inputs.sudo }}
      run: exec bash "$GITHUB_ACTION_PATH/deploy/action/run.sh"
