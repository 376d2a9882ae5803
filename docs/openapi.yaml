openapi: 3.0.3
info:
  title: brood agent
  version: "2"
  description: |
    HTTP and JSON on the agent's Unix socket. The caller is the user at the other end of the
    connection. A user sees only their own processes and jobs, and root sees all. agent.md has the limits.
    A caller in a container sees only its own PID namespace, and the container's root is an ordinary user.
    PIDs, start times and UIDs in requests and responses are those of the caller's namespaces.

        curl --unix-socket /run/brood/brood.sock http://brood/v1/jobs

    An unknown figure is null. A request with an unknown field is refused; responses may gain fields.
    A client should first check that `api` in /v1/status is the version that it was written for.
paths:
  /v1/status:
    get:
      operationId: getStatus
      summary: Describe the agent
      responses:
        "200":
          description: The agent serves this caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/jobs:
    get:
      operationId: listJobs
      summary: List open and finished jobs, oldest first
      parameters: [{$ref: "#/components/parameters/User"}, {$ref: "#/components/parameters/Container"}]
      responses:
        "200":
          description: The caller's jobs. Root gets everyone's.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: startJob
      summary: Open a job
      description: |
        If nobody stops the job, the agent closes it at most 2 s after its root exits. For a job that was
        opened with `thread`, the agent waits for the caller's exit instead.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/StartRequest"}}}
      responses:
        "201":
          description: The job is being tracked.
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/jobs/{id}:
    parameters: &jobParameters
      - $ref: "#/components/parameters/ID"
      - $ref: "#/components/parameters/User"
      - $ref: "#/components/parameters/Container"
    get:
      operationId: showJob
      summary: Get the report so far of an open job, or the stored report of a finished one
      description: >-
        The report gives the state and the waits of each live member, and for an open job what it is stuck on. A member
        that /proc would close to the job's owner has only its state.
      parameters:
        - name: brief
          in: query
          description: For an open job, list at most 1,000 finished processes, sum up the rest, and read no ports or waits.
          schema: {type: boolean}
        - name: watch_ms
          in: query
          description: >-
            For an open job, first watch the members' CPU time for this long, to tell which are busy. The report is
            brief, but has ports and waits.
          schema: {type: integer, minimum: 0, maximum: 5000}
        - name: within_ms
          in: query
          description: Stop reading waits in time to answer within this long. The rest are then marked unknown.
          schema: {type: integer, minimum: 0, maximum: 60000}
      responses:
        "200": {$ref: "#/components/responses/Report"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: discardJob
      summary: Remove a job that was opened with `thread` and whose command could not be started
      responses:
        "204": {description: The job is gone.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/jobs/{id}/memory:
    parameters: *jobParameters
    get:
      operationId: awaitMemory
      summary: Wait until an open job's memory has reached a level
      description: The wait has no time limit, and is refused once the job is finished.
      parameters:
        - {name: at_least, in: query, description: The level in bytes., schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: The job's private and shared memory now.
          content: &memory
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [memory_bytes]
                properties:
                  memory_bytes: {type: integer, minimum: 0}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/jobs/{id}/memory/lower:
    parameters: *jobParameters
    get:
      operationId: confirmMemory
      summary: Measure what an open job certainly holds now
      description: The members' PSS is read only if their counters and files show less than `at_least`.
      parameters:
        - {name: at_least, in: query, description: A level in bytes., schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: The lower end of the job's private and shared memory now.
          content: *memory
        default: {$ref: "#/components/responses/Refusal"}
  /v1/jobs/{id}/settle:
    parameters: *jobParameters
    post:
      operationId: settleJob
      summary: Wait until none of the job's processes would be a leak, or the grace is over
      requestBody: {$ref: "#/components/requestBodies/Stop"}
      responses:
        "204": {description: The wait is over. This request does not close the job.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/jobs/{id}/stop:
    parameters: *jobParameters
    post:
      operationId: stopJob
      summary: Wait as /settle does, and then close the job
      description: |
        The report is synced to disk before the response. For a finished job the response is the stored
        report. If the caller hangs up during the grace, the job stays open.
      requestBody: {$ref: "#/components/requestBodies/Stop"}
      responses:
        "200": {$ref: "#/components/responses/Report"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/jobs/{id}/survivors:
    parameters: *jobParameters
    get:
      operationId: listSurvivors
      summary: List the processes that began in a job and still run
      description: It works for a finished job too, until the agent restarts.
      parameters:
        - {name: keep, in: query, schema: {type: array, maxItems: 256, items: {type: string}}}
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [survivors]
                properties:
                  survivors: {type: array, items: {$ref: "#/components/schemas/Survivor"}}
                  unmatched_keep:
                    description: For a finished job, the names in keep that match no survivor.
                    type: array
                    items: {type: string}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/processes:
    get:
      operationId: listProcesses
      summary: List the live processes, with the creator, browser and jobs of each
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [processes]
                properties:
                  processes: {type: array, items: {$ref: "#/components/schemas/Origin"}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/exits:
    get:
      operationId: streamExits
      summary: Stream the exits of processes
      description: An exit arrives within a second. A reader that falls 16,384 exits behind is dropped.
      responses:
        "200":
          description: One JSON object on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/ExitLine"}}}
        default: {$ref: "#/components/responses/Refusal"}

components:
  parameters:
    ID:
      name: id
      in: path
      required: true
      description: A bare ID for the latest job that has it, or ID@SERIAL for a particular one.
      schema: {type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9_.:+-]{0,127}(@[1-9][0-9]*)?$"}
    User:
      name: user
      in: query
      description: The UID of the job's owner. Only root may name another user, and needs to if several have the ID.
      schema: {type: integer, minimum: 0}
    Container:
      name: container
      in: query
      description: |
        A prefix of the job's `container`, or its `namespace`. Root needs it only if the ID is also in use on the
        host or in another container. A job of exactly that namespace is preferred to those of namespaces inside it.
      schema: {type: string}
  requestBodies:
    Stop:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              grace_ms: {type: number, minimum: 0, maximum: 86400000, default: 0}
              keep:
                description: Names of programs and scripts that are not leaks. Nor are their descendants.
                type: array
                maxItems: 256
                items: {type: string}
              excuse:
                description: PIDs that are not leaks. Nor are their ancestors. The caller is always excused.
                type: array
                maxItems: 256
                items: {type: integer}
  responses:
    Report:
      description: A report, as report.schema.json defines it.
      headers:
        Brood-Job:
          description: Which job was stopped, as UID/ID@SERIAL. The bare ID may soon refer to a newer job.
          schema: {type: string}
        Brood-Namespace:
          description: The namespace of the stopped job, if it was opened from inside a container.
          schema: {type: string}
        Brood-Just-Closed:
          description: Present if this stop has closed the job, so that its `keep` was applied.
          schema: {type: string}
        Brood-Not-Stored:
          description: Why a final report could not be stored. This response is then the only copy.
          schema: {type: string}
      content:
        application/json:
          schema:
            type: object
            required: [schema, source, evidence, job, totals, processes]
            properties:
              schema: {type: string, enum: [brood.report/v1]}
    Refusal:
      description: |
        400 bad_request, 403 forbidden or other_namespace, 404 not_found, 405 bad_method, 409 conflict,
        413 too_large, 429 too_many, 500 storage, 503 unavailable.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [code, error]
            properties:
              code:
                type: string
                enum: [bad_request, forbidden, other_namespace, not_found, bad_method, conflict,
                       too_large, too_many, storage, unavailable]
              error: {type: string, description: The cause and the next step.}
  schemas:
    Figure: {type: integer, minimum: 0, nullable: true}
    Status:
      type: object
      additionalProperties: false
      required: [api, brood_version, pid, started_at, reaping]
      properties:
        api: {type: string, enum: [brood.agent/v2]}
        brood_version: {type: string}
        pid: {type: integer, description: It is 0 for a caller in a container.}
        started_at: {type: string, format: date-time}
        reaping: {type: boolean}
        containers_unseen: {type: string, description: Why the agent cannot follow containers. Absent if it can.}
    StartRequest:
      type: object
      additionalProperties: false
      oneOf: [{required: [root]}, {required: [thread]}]
      properties:
        id:
          description: If it is absent, the agent generates one.
          type: string
          pattern: "^[A-Za-z0-9_][A-Za-z0-9_.:+-]{0,127}$"
        root:
          description: A running process to adopt, whose real user is the caller.
          type: object
          additionalProperties: false
          required: [pid]
          properties:
            pid: {type: integer, minimum: 1}
            start_ticks: {type: integer, minimum: 0}
        thread:
          description: A thread of the caller. The next process that it creates becomes the job's root.
          type: integer
          minimum: 1
        max_processes: {type: integer, minimum: 0}
        full_argv: {type: boolean}
        steps: {type: boolean, description: "The root is a CI runner. The job has only its later children, and each is a mark."}
        containers: {type: boolean, description: Include the containers that the job asks Docker for.}
        container_names:
          description: Maps the full IDs of existing containers to their names, which saves asking Docker for them.
          type: object
          additionalProperties: {type: string}
        engine:
          description: >-
            Where the job has Docker's engine, if that is neither a socket named docker.sock nor port 2375 or 2376.
            A member's connection to it is reported as work that is not counted.
          type: object
          additionalProperties: false
          properties:
            socket: {type: string, description: The base name of a Unix socket.}
            port: {type: integer, minimum: 1, maximum: 65535}
            addresses:
              description: The IP addresses that have the port. Without any, every host matches.
              type: array
              maxItems: 32
              items: {type: string}
        ci:
          description: Copied into the report. Long values are cut.
          type: object
          additionalProperties: false
          properties:
            system: {type: string}
            project: {type: string}
            job: {type: string}
            run: {type: string}
            commit: {type: string}
            pipeline: {type: string}
            pipeline_run: {type: string}
            attempt: {type: integer, minimum: 1}
            branch: {type: string}
            pull_request: {type: boolean}
            tag: {type: string}
        name:
          description: The report's `job.name`. A long one is cut.
          type: string
        name_prefix:
          description: Without a name, the job is named by this and its command.
          type: string
        shard:
          description: Copied into the report.
          type: object
          additionalProperties: false
          required: [index, total]
          properties:
            index: {type: integer, minimum: 1}
            total: {type: integer, minimum: 1, maximum: 10000}
    Job:
      type: object
      additionalProperties: false
      required: [id, serial, uid, state, started_at, outcome]
      properties:
        id: {type: string}
        serial: {type: integer, minimum: 1, description: Counts the uses of the ID by its user.}
        uid: {type: integer}
        namespace:
          description: For a job from a container, a name for its PID namespace that is never used for another.
          type: string
        container: {type: string, description: "The container's ID if its cgroup shows one, or else `namespace`."}
        state:
          description: A lost job's report could not be stored, or is damaged.
          type: string
          enum: [open, finished, lost]
        started_at: {type: string, format: date-time, nullable: true}
        outcome:
          type: object
          nullable: true
          additionalProperties: false
          required:
            [complete, processes, leaked, peak_private_bytes, peak_shared_bytes, peak_memory_bytes,
             peak_memory_lower_bytes, peak_memory_upper_bytes, cpu_ms, cpu_wait_ms, starved_ms, pace, cpu_cause]
          properties:
            complete: {type: boolean}
            processes: {type: integer}
            leaked: {type: integer}
            peak_private_bytes: {$ref: "#/components/schemas/Figure"}
            peak_shared_bytes: {$ref: "#/components/schemas/Figure"}
            peak_memory_bytes: {$ref: "#/components/schemas/Figure"}
            peak_memory_lower_bytes: {$ref: "#/components/schemas/Figure"}
            peak_memory_upper_bytes: {$ref: "#/components/schemas/Figure"}
            cpu_ms: {$ref: "#/components/schemas/Millis"}
            cpu_wait_ms: {$ref: "#/components/schemas/Millis"}
            starved_ms: {$ref: "#/components/schemas/Millis"}
            pace: {$ref: "#/components/schemas/Pace"}
            cpu_cause:
              description: The report's `cpu.cause`. It is null if the job was not short of CPU, or if that is unknown.
              type: string
              nullable: true
              enum: [own, neighbours, quota, steal, null]
        problem: {type: string, description: Why the report could not be stored or read.}
    Millis: {description: "A time as in reports, or null if it is unknown.", type: number, minimum: 0, nullable: true}
    Pace:
      description: Why it took as long as it did, or null if that is unknown.
      type: string
      nullable: true
      enum: [starved, busy, waiting, null]
    Survivor:
      type: object
      additionalProperties: false
      required: [id, pid, start_ticks, leak_root]
      properties:
        id: {type: string, description: As in the job's report.}
        pid: {type: integer}
        start_ticks: {type: integer}
        parent: {type: string}
        leak_root: {type: string, description: "The id of its topmost leaked ancestor, or its own."}
        kept: {type: boolean}
        in_other_job: {type: boolean, description: It is in an open job that does not enclose this one.}
        marks: {type: array, items: {type: string}, description: "Every mark that includes it, outermost first."}
        container: {type: string, description: The ID of the container that it runs in. Only Docker may end it.}
    Memberships:
      description: Innermost first. Another user's open job is listed without its ID.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [id, uid, open]
        properties:
          id: {type: string}
          uid: {type: integer}
          open: {type: boolean}
          namespace: {type: string, description: As in a Job.}
    Origin:
      type: object
      additionalProperties: false
      required: [pid, start_ticks, creator, browser]
      properties:
        pid: {type: integer}
        start_ticks: {type: integer}
        creator:
          description: Null if it is unknown, or another user's.
          type: object
          nullable: true
          additionalProperties: false
          required: [pid, start_ticks, name, ended, ended_at, code, signal]
          properties:
            pid: {type: integer}
            start_ticks: {type: integer}
            name: {type: string}
            script: {type: string, description: As in reports.}
            ended: {type: boolean}
            ended_at: {type: string, format: date-time, nullable: true}
            code: {$ref: "#/components/schemas/Figure"}
            signal: {$ref: "#/components/schemas/Figure"}
        browser:
          type: object
          nullable: true
          additionalProperties: false
          required: [pid, start_ticks]
          properties:
            pid: {type: integer}
            start_ticks: {type: integer}
        role: {type: string}
        family: {type: string, description: The browser's family. It is set whenever role is.}
        start_scripts: {type: array, items: {type: string}, description: The scripts that it ran before its last exec.}
        adopted: {type: boolean, description: "It is older than the agent, so creator is only its parent at that time."}
        jobs: {$ref: "#/components/schemas/Memberships"}
    ExitLine:
      type: object
      additionalProperties: false
      oneOf: [{required: [exit]}, {required: [notice]}]
      properties:
        notice: {type: string, description: "On the last line, why the stream ends."}
        exit:
          description: >-
            For a member of an open job, the times count from the start of its outermost one. Any other process has
            only `cpu_ms`, for its whole life.
          type: object
          additionalProperties: false
          required: [id, pid, start_ticks, uid, name, executable, role, at, code, signal, oom_killed, crashed,
                     cpu_ms, cpu_wait_ms, starved_ms, pace, rss_bytes, private_bytes, peak_rss_bytes, peak_private_bytes]
          properties:
            id: {type: string}
            pid: {type: integer}
            start_ticks: {type: integer}
            uid: {type: integer}
            name: {type: string}
            executable: {type: string}
            role: {type: string, nullable: true}
            jobs: {$ref: "#/components/schemas/Memberships"}
            at: {type: string, format: date-time}
            code: {$ref: "#/components/schemas/Figure"}
            signal: {$ref: "#/components/schemas/Figure"}
            oom_killed: {type: boolean, nullable: true}
            crashed: {type: boolean}
            cpu_ms: {$ref: "#/components/schemas/Millis"}
            cpu_wait_ms: {$ref: "#/components/schemas/Millis"}
            starved_ms: {$ref: "#/components/schemas/Millis"}
            pace: {$ref: "#/components/schemas/Pace"}
            rss_bytes: {$ref: "#/components/schemas/Figure"}
            private_bytes: {$ref: "#/components/schemas/Figure"}
            peak_rss_bytes: {$ref: "#/components/schemas/Figure"}
            peak_private_bytes: {$ref: "#/components/schemas/Figure"}
