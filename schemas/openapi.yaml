# SPDX-License-Identifier: GPL-2.0-or-later
openapi: 3.1.0
info:
  title: labd
  version: "1"
  description: >-
    The lab's daemon. On its Unix socket, the file's permissions decide who may ask. Over TCP every
    request needs the token. Whoever may submit a job can run any program as labd's user.
    Each GET also answers HEAD. Objects may gain members. Times are ISO 8601, UTC.
  license: {name: GPL-2.0-or-later, identifier: GPL-2.0-or-later}
security: [{bearer: []}, {browser: []}]

paths:
  /api/v1:
    get:
      summary: The routes of this labd
      responses:
        "200":
          description: Each as its method and path.
          content:
            application/json:
              schema:
                required: [routes]
                properties:
                  routes: {type: array, items: {type: string}}
        default: &error {$ref: "#/components/responses/Error"}

  /api/v1/openapi.yaml:
    get:
      summary: This description
      responses:
        "200": {description: The file., content: {application/yaml: {}}}
        default: *error

  /api/v1/status:
    get:
      summary: The queue, the hosts and the schedule
      responses:
        "200":
          description: The lab at a glance.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: *error

  /api/v1/blobs/{sha256}:
    parameters:
      - {name: sha256, in: path, required: true, schema: {$ref: "#/components/schemas/Sha256"}}
    head:
      summary: Whether a file is stored; asking puts off its removal
      responses:
        "200": {description: It is.}
        "404": {description: It is not.}
        default: *error
    put:
      summary: Store a file, of at most `max_upload` bytes
      security: &writer [{bearer: []}]
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        "201":
          description: It has this hash, and is on disk.
          content:
            application/json:
              schema:
                required: [sha256, size]
                properties:
                  sha256: {$ref: "#/components/schemas/Sha256"}
                  size: {type: integer}
        default: *error

  /api/v1/builds/{kind}/{key}:
    parameters:
      - {name: kind, in: path, required: true, schema: {enum: [configs, kernels]}}
      - {name: key, in: path, required: true, schema: {type: string, pattern: "^[0-9a-f]{32}$"}}
    get:
      summary: A configuration or a kernel from labd's cache, by the key that labctl gives it
      responses:
        "200": {description: A tarball of its files., content: {application/zstd: {}}}
        default: *error
    put:
      summary: Put a stored tarball in that cache, unless it has the build
      security: *writer
      parameters:
        - {name: blob, in: query, required: true, schema: {$ref: "#/components/schemas/Sha256"}}
      responses:
        "200": {description: The cache has the build., content: {text/plain: {}}}
        default: *error

  /api/v1/jobs:
    get:
      summary: Jobs, newest first
      parameters:
        - &state {name: state, in: query, schema: {$ref: "#/components/schemas/JobState"}}
        - &limit {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - &beforeJob {name: before, in: query, description: Only lower ids., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The `document` of each result is null here.
          content:
            application/json:
              schema:
                required: [jobs]
                properties:
                  jobs: &jobs {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: *error
    post:
      summary: Queue a job; the request may be 8 MiB long and 64 levels deep
      security: *writer
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Request"}}}
      responses:
        "201":
          description: The job is on disk.
          content: &job {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "200": {description: "This request came before, and this is its job.", content: *job}
        default: *error

  /api/v1/jobs/{id}:
    parameters:
      - &id {name: id, in: path, required: true, schema: {type: integer}}
      - &key {name: key, in: query, description: A job with another key counts as missing., schema: {type: string}}
    get:
      summary: A job
      responses:
        "200": {description: The job., content: *job}
        default: *error
    delete:
      summary: Cancel a job
      security: *writer
      responses:
        "200":
          description: A queued job is cancelled. A running one is `cancelling` until its worker is gone.
          content: *job
        default: *error

  /api/v1/jobs/{id}/log:
    parameters: [*id, *key]
    get:
      summary: A job's progress
      parameters:
        - {name: offset, in: query, description: In bytes., schema: {type: integer, minimum: 0, default: 0}}
        - name: wait
          in: query
          description: Seconds to wait for more of the log or for another state. More than 60 counts as 60.
          schema: {type: integer, minimum: 0, default: 0}
      responses:
        "200":
          description: The log from `offset` on. If the state is done or cancelled, no more will come.
          headers:
            Labd-State: {required: true, schema: {$ref: "#/components/schemas/JobState"}}
          content: {text/plain: {}}
        default: *error

  /api/v1/runs:
    get:
      summary: Runs, newest first
      parameters:
        - &verdict {name: verdict, in: query, schema: {type: string}}
        - *limit
        - &beforeRun {name: before, in: query, description: Only those older than this run., schema: {type: string}}
      responses:
        "200":
          description: From the index, which follows the run folders within a minute.
          content:
            application/json:
              schema:
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        default: *error

  /api/v1/runs/{name}:
    parameters:
      - &name {name: name, in: path, required: true, description: Of the run's folder., schema: {type: string}}
    get:
      summary: A run in brief
      responses:
        "200":
          description: The run.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: *error

  /api/v1/runs/{name}/report:
    parameters: [*name]
    get:
      summary: A run's report, as `labctl report` gives it
      description: If the format is `html` and the request accepts `text/html`, an error is a page too.
      parameters:
        - {name: format, in: query, schema: {enum: [text, html, json, junit, kcidb, mail, lcov], default: json}}
        - {name: colour, in: query, description: For a terminal., schema: {enum: [0, 1], default: 0}}
        - {name: width, in: query, description: Of that terminal., schema: {type: integer, minimum: 0, maximum: 10000}}
        - {name: origin, in: query, description: For KCIDB., schema: {type: string, pattern: "^[a-z0-9_]+$"}}
      responses:
        "200":
          description: The format `json` is described by report.schema.json.
          content: {application/json: {}, application/xml: {}, text/html: {}, text/plain: {}}
        default: *error

  /api/v1/runs/{name}/files:
    parameters: [*name]
    get:
      summary: All regular files of a run
      responses:
        "200":
          description: Sorted by path.
          content:
            application/json:
              schema:
                required: [files]
                properties:
                  files:
                    type: array
                    items:
                      required: [path, size]
                      properties: {path: {type: string}, size: {type: integer}}
        default: *error

  /api/v1/runs/{name}/files/{path}:
    parameters:
      - *name
      - name: path
        in: path
        required: true
        description: It may hold slashes. `..` is refused, and no symbolic link is followed.
        schema: {type: string}
    get:
      summary: One of them
      responses:
        "200":
          description: As text or as bytes, whatever its name suggests.
          content: {text/plain: {}, application/octet-stream: {}}
        default: *error

  /api/v1/runs/{name}/{path}:
    parameters:
      - *name
      - {name: path, in: path, required: true, description: As under `files/`., schema: {type: string}}
    get:
      summary: The same file, where the relative links of the HTML report lead
      responses:
        "200": {description: Always as text., content: {text/plain: {}}}
        default: *error

  /api/v1/nights:
    get:
      summary: What the nightlies tested, newest first
      parameters:
        - {name: limit, in: query, schema: &nights {type: integer, minimum: 1, maximum: 366, default: 30}}
      responses:
        "200":
          description: The nights.
          content:
            application/json:
              schema:
                required: [nights]
                properties:
                  nights: {type: array, items: {$ref: "#/components/schemas/Night"}}
        default: *error

  /api/v1/regressions:
    get:
      summary: The open regressions, newest first
      parameters:
        - name: closed
          in: query
          description: How many closed ones to add after them.
          schema: {type: integer, minimum: 0, maximum: 1000, default: 0}
      responses:
        "200":
          description: The regressions.
          content:
            application/json:
              schema:
                required: [regressions]
                properties:
                  regressions: {type: array, items: {$ref: "#/components/schemas/Regression"}}
        default: *error

  /api/v1/trends:
    get:
      summary: Each metric by night
      parameters:
        - &trendNights {name: nights, in: query, schema: *nights}
      responses:
        "200":
          description: Sorted by name, with the points oldest first.
          content:
            application/json:
              schema:
                required: [trends]
                properties:
                  trends: {type: array, items: {$ref: "#/components/schemas/Trend"}}
        default: *error

  /healthz:
    get:
      summary: Whether labd can take work
      responses:
        "200": {description: The word ok., content: {text/plain: {}}}
        default: *error

  /metrics:
    get:
      summary: Figures for Prometheus
      responses:
        "200": {description: In its text format., content: {text/plain: {}}}
        default: *error

  /:
    get:
      summary: "Dashboard: the queue, the hosts, open regressions and the latest runs"
      responses: &page
        "200": {description: A page., content: {text/html: {}}}
        default: *error
  /jobs:
    get: {summary: "Dashboard: jobs", parameters: [*state, *limit, *beforeJob], responses: *page}
  /jobs/{id}:
    get: {summary: "Dashboard: a job and its log", parameters: [*id], responses: *page}
  /runs:
    get: {summary: "Dashboard: runs", parameters: [*verdict, *limit, *beforeRun], responses: *page}
  /runs/{name}:
    get: {summary: "Dashboard: a run and its report", parameters: [*name], responses: *page}
  /runs/{name}/files:
    get: {summary: "Dashboard: a run's files", parameters: [*name], responses: *page}
  /regressions:
    get:
      summary: "Dashboard: regressions and nights"
      parameters:
        - {name: nights, in: query, schema: {type: integer, minimum: 1, maximum: 366, default: 14}}
        - {name: closed, in: query, schema: {type: integer, minimum: 0, maximum: 1000, default: 20}}
      responses: *page
  /trends:
    get: {summary: "Dashboard: each metric by night", parameters: [*trendNights], responses: *page}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    browser:
      type: http
      scheme: basic
      description: Any user name, and the token as the password. It can only read.

  responses:
    Error:
      description: >-
        400: a bad parameter, path, request or hash. 401: no token, or a wrong one. 403: a browser
        tried to write. 404: there is no such thing. 405: not with this method. 409: a blob is
        missing, the key belongs to another request, or the job is done. 413: the body is too large.
        415: it is not JSON. 500: labd failed. 503: it is stopping, or is not healthy.
        Outside /api, a request that accepts text/html gets a page.
      content:
        text/html: {}
        application/json:
          schema:
            required: [error]
            properties:
              error: {type: string}

  schemas:
    Sha256: {type: string, pattern: "^[0-9a-f]{64}$"}
    JobState: {enum: [queued, running, done, cancelled]}

    Request:
      description: What labd reads of a request. `labctl submit` writes the rest, for the worker.
      required: [format, kind, title, priority, key, blobs]
      properties:
        format: {const: 1}
        kind: &kind {enum: [run, check, nightly]}
        title: {type: string, minLength: 1, maxLength: 200}
        priority: {type: integer, minimum: 0, maximum: 100, description: The highest goes first.}
        key:
          type: string
          minLength: 1
          maxLength: 200
          description: The sender's choice. A request that comes again with its key is the same job.
        blobs: {type: array, items: {$ref: "#/components/schemas/Sha256"}}

    Job:
      required: [id, key, kind, title, priority, state, position, submitted, started, finished,
                 attempts, cancelling, result]
      properties:
        id: {type: integer, description: Unique only within one state folder.}
        key: {type: string, description: That of its request.}
        kind: *kind
        title: {type: string}
        priority: {type: integer}
        state: {$ref: "#/components/schemas/JobState"}
        position: {type: [integer, "null"], description: In the queue; 1 is next.}
        obstacle:
          type: [string, "null"]
          description: Why a queued job cannot start. Only a job that is asked for alone has this key.
        submitted: &time {type: string, format: date-time}
        started: &maybeTime {type: [string, "null"], format: date-time}
        finished: *maybeTime
        attempts: {type: integer, description: How many workers were started for it.}
        cancelling: {type: boolean}
        result:
          type: [object, "null"]
          description: Once it is done.
          required: [exit, verdict, reason, error, run, document]
          properties:
            exit: {type: integer, description: What the command would have exited with.}
            verdict: &maybeText {type: [string, "null"]}
            reason: *maybeText
            error: *maybeText
            run: *maybeText
            document: {type: [string, "null"], description: "JSON text, for a job without a run."}

    Host:
      required: [name, uri, state, problem, checked, slots, busy]
      properties:
        name: {type: string}
        uri: {type: [string, "null"], description: "Null for labd's own machine, which comes first."}
        state: {enum: [reachable, unreachable, unknown]}
        problem: *maybeText
        checked: *maybeTime
        slots: {type: integer}
        busy: {type: [integer, "null"], description: Slots that are leased on labd's machine.}

    Status:
      required: [version, started, workers, jobs, running, queued, runs, hosts, nightly]
      properties:
        version: {type: string}
        started: *time
        workers: {type: integer}
        jobs:
          required: [queued, running, done, cancelled]
          properties:
            queued: {type: integer}
            running: {type: integer}
            done: {type: integer}
            cancelled: {type: integer}
        running: *jobs
        queued: {type: array, maxItems: 20, items: {$ref: "#/components/schemas/Job"}, description: In turn.}
        obstacle: {type: [string, "null"], description: "Why no job can start, such as a full disk."}
        runs: {type: integer}
        hosts: {type: array, items: {$ref: "#/components/schemas/Host"}}
        nightly:
          required: [at, next]
          properties: {at: *maybeText, next: *maybeTime}

    Run:
      required: [name, title, arches, verdict, reason, created, seconds, size]
      properties:
        name: {type: string}
        title: {type: string}
        arches: &texts {type: array, items: {type: string}}
        verdict: {type: [string, "null"], description: "Null if it is unfinished, or compares nothing."}
        reason: *maybeText
        created: *time
        seconds: &maybeNumber {type: [number, "null"]}
        size: {type: integer, description: In bytes.}

    Night:
      required: [id, state, verdict, tag, commit, base, started, finished, results, notes]
      properties:
        id: {type: integer}
        state: {enum: [running, done, abandoned]}
        verdict: {type: string, description: Only once it is done.}
        tag: {type: string}
        commit: *maybeText
        base: {type: [string, "null"], description: The mainline commit that the tag was built on.}
        started: *maybeTime
        finished: *maybeTime
        results:
          type: array
          items:
            required: [scenario, arch, verdict, reason, run]
            properties:
              scenario: {type: string}
              arch: *maybeText
              verdict: {type: string}
              reason: *maybeText
              run: *maybeText
        notes: *texts

    Regression:
      required: [id, state, title, reason, where, first_tag, tag, opened, good, culprit, subject,
                 first_run, last_run]
      properties:
        id: {type: integer}
        state: {enum: [new, still-there, in-mainline, not-tested, fixed, dismissed]}
        title: {type: string}
        reason: *maybeText
        where: *maybeText
        first_tag: *maybeText
        tag: {type: [string, "null"], description: That the state is of.}
        opened: *maybeTime
        good: {type: [string, "null"], description: The commit of its last good kernel.}
        culprit: {type: [string, "null"], description: "A commit, if a bisection confirmed one."}
        subject: {type: [string, "null"], description: The culprit's.}
        first_run: *maybeText
        last_run: *maybeText

    Trend:
      required: [scenario, arch, label, metric, clock, unit, higher, points]
      properties:
        scenario: {type: string}
        arch: {type: string}
        label: {type: string, description: Of the case.}
        metric: {type: string}
        clock: {type: string}
        unit: *maybeText
        higher: {type: boolean, description: Whether higher is better.}
        points:
          type: array
          items:
            required: [night, tag, baseline, patched, change, verdict, run]
            properties:
              night: {type: integer}
              tag: {type: string}
              baseline: {type: [number, "null"], description: On the mainline base.}
              patched: {type: [number, "null"], description: On the tag.}
              change: *maybeNumber
              verdict: *maybeText
              run: *maybeText
