name: brood
description: Track a whole job or one command, and report its peak memory, processes and leaks in the job summary.
branding:
  icon: activity
  color: green

inputs:
  run:
    description: >-
      The command, as in a step's run. Bash runs it with -e and -o pipefail.
      Without it, brood tracks the rest of the job.
    default: ""
  track:
    description: >-
      Without run: start to track the rest of the job; stop to report now and not in the post step, so that a later step
      can upload the report; or off to only put brood on the PATH. The default is start.
    default: ""
  name:
    description: Runs with this name are comparable. By default it is the job's ID, with the command if there is one.
    default: ""
  shard:
    description: Which part of a sharded job this is, such as 2/4. By default it comes from the matrix or the command.
    default: ""
  max-memory:
    description: >-
      Fail if the job's peak memory, private and shared, is above this size, such as 2G. By default there is no limit.
    default: ""
  warn-at:
    description: >-
      Print a warning when the job's memory passes this size, or this percentage of the memory available to it.
      The default is 90%. Use off for no warning. Only with run.
    default: ""
  stop-at:
    description: >-
      End the job when its memory passes this size, or this percentage of the memory available to it, such as 95%.
      By default there is no limit. Only with run.
    default: ""
  timeout:
    description: >-
      End the job after this time, such as 20m, and report what still ran. By default a hung job runs
      until the runner cancels it, which gives a report too. Only with run.
    default: ""
  warn-stall:
    description: >-
      Print what the job waits for once no process and no test has begun or ended for this time.
      The default is 5m. Use off for no warning. Only with run.
    default: ""
  checkpoint:
    description: >-
      How often to save the report while the job runs, in case brood is killed. The default is 5s. Use off for never.
    default: ""
  flags:
    description: More flags for brood run, split at white space, such as --fail-on-leak --kill-leaks.
    default: ""
  working-directory:
    description: Where the command runs. Only with run.
    default: "."
  brood:
    description: >-
      The path or name of an installed brood. By default brood is built, with a Go that is fetched if need be.
    default: ""
  sudo:
    description: >-
      Use sudo for exact tracking; the command itself gets no privilege. If sudo is missing or needs a password,
      brood warns and tracks without it. Use false on a runner that has the brood agent.
    default: "true"
  matrix:
    description: The job's matrix entry as JSON. All but its keys for the shard go into the job's name.
    default: ${{ toJSON(matrix) }}
  strategy:
    description: Leave this out. It tells brood how many jobs the matrix has.
    default: ${{ toJSON(strategy) }}
  job-status:
    description: Leave this out. It tells brood whether the job has failed or was cancelled.
    default: ${{ job.status }}

outputs:
  json:
    description: The path of the report as JSON.
  html:
    description: The path of the report as a web page.

runs:
  using: node24
  main: deploy/action/main.js
  post: deploy/action/post.js
