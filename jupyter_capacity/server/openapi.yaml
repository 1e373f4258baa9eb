openapi: 3.1.0
info:
  title: jupyter-capacity
  version: '1'
  description: >-
    Every route is under the Jupyter server's base URL and needs its authentication.
    Later releases may add fields to any reply.
security:
  - token: []

paths:
  /capacity/v1/queues:
    get:
      summary: A row per leaf queue and partition that it can use
      description: >-
        Replies 200 whatever the state of the cluster; see `status`. With size parameters, every
        row is judged with that size. Parameters that are not size fields are ignored.
      parameters:
        - name: size
          in: query
          style: form
          explode: true
          schema: { $ref: '#/components/schemas/Size' }
        - name: If-None-Match
          in: header
          schema: { type: string }
      responses:
        '200':
          description: The queues
          headers:
            ETag: { schema: { type: string } }
            Capacity-Age: { $ref: '#/components/headers/CapacityAge' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Queues' }
        '304':
          description: Nothing but the age has changed
          headers:
            Capacity-Age: { $ref: '#/components/headers/CapacityAge' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }

  /capacity/v1/verdicts:
    post:
      summary: Judge a request. Reserves nothing and never waits for room
      parameters:
        - $ref: '#/components/parameters/KernelName'
      requestBody: { $ref: '#/components/requestBodies/Request' }
      responses:
        '200':
          description: The verdict
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Verdict' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }

  /capacity/v1/spark-submit:
    post:
      summary: Read a pasted spark-submit command, which is never run
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [command]
              properties:
                command: { type: string }
      responses:
        '200':
          description: The request's fields that the command sets; `queue` may be absent
          content:
            application/json:
              schema:
                type: object
                required: [request, notes]
                properties:
                  notes:
                    $ref: '#/components/schemas/Advice'
                    description: What could not be learnt from the command
                  request: { $ref: '#/components/schemas/Size' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }

  /capacity/v1/kernels/{kernel_id}:
    get:
      summary: The pick that a running kernel was started with, and how full its queue is now
      parameters:
        - $ref: '#/components/parameters/KernelId'
      responses:
        '200':
          description: For a kernel without a pick, all but `kernel_id` are null
          content:
            application/json:
              schema: { $ref: '#/components/schemas/KernelPick' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }

  /capacity/v1/kernels/{kernel_id}/applications:
    get:
      summary: The ten newest YARN applications that a running kernel submitted
      parameters:
        - $ref: '#/components/parameters/KernelId'
      responses:
        '200':
          description: Empty for a kernel without a pick, and when `error` is set
          content:
            application/json:
              schema:
                type: object
                required: [applications, error]
                properties:
                  error:
                    oneOf:
                      [{ type: 'null' }, { $ref: '#/components/schemas/Error' }]
                  applications:
                    type: array
                    items: { $ref: '#/components/schemas/Application' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }

  /capacity/v1/waits:
    post:
      summary: Join the line for a queue and partition ("Start when free")
      description: >-
        Poll the wait until it is `ready`, then start the kernel with the same request plus
        `wait_id`. A wait that is not polled for 20 seconds is dropped.
      parameters:
        - $ref: '#/components/parameters/KernelName'
      requestBody: { $ref: '#/components/requestBodies/Request' }
      responses:
        '201': { $ref: '#/components/responses/Wait' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }
        '429': { $ref: '#/components/responses/Error' }

  /capacity/v1/waits/{wait_id}:
    parameters:
      - { name: wait_id, in: path, required: true, schema: { type: string } }
    get:
      summary: Poll a wait, which keeps it alive
      parameters:
        - name: hold
          in: query
          description: >-
            While the wait lasts, delay the reply by about a second. A page can then poll in a
            loop without timers, which browsers slow down in hidden tabs.
          schema: { type: boolean }
      responses:
        '200': { $ref: '#/components/responses/Wait' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }
    delete:
      summary: Leave the line
      responses:
        '204': { description: 'The wait is over, or already was' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }

  /capacity/v1/policy:
    get:
      summary: The policy in force, with the file's keys. The last good one if the file is broken
      responses:
        '200': { $ref: '#/components/responses/Policy' }
        '403': { $ref: '#/components/responses/Error' }
    put:
      summary: Replace the policy. A key that is left out takes its default. Administrators only
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Overwrite'
      requestBody: { $ref: '#/components/requestBodies/Policy' }
      responses:
        '200': { $ref: '#/components/responses/Policy' }
        '400': { $ref: '#/components/responses/InvalidPolicy' }
        '403': { $ref: '#/components/responses/Error' }
        '409': { $ref: '#/components/responses/NotSaved' }
        '412': { $ref: '#/components/responses/NotSaved' }
        '428': { $ref: '#/components/responses/NotSaved' }
        '503': { $ref: '#/components/responses/NotSaved' }
        '507': { $ref: '#/components/responses/NotSaved' }

  /capacity/v1/policy/status:
    get:
      summary: Whether the caller can change the policy, and whether the file is broken
      responses:
        '200':
          description: The status
          content:
            application/json:
              schema:
                type: object
                required: [file, may_change, read_only_reason, problem]
                properties:
                  file: { type: string }
                  may_change:
                    {
                      type: boolean,
                      description: The caller is an administrator
                    }
                  read_only_reason:
                    type: [string, 'null']
                    description: Why a save would fail, for lack of rights or of file permissions
                  problem:
                    type: [string, 'null']
                    description: What is wrong with the file, where, and what is in force instead
        '403': { $ref: '#/components/responses/Error' }

  /capacity/v1/policy/preview:
    post:
      summary: What a draft would do to a start without a size, beside today's policy
      requestBody: { $ref: '#/components/requestBodies/Policy' }
      responses:
        '200':
          description: A row per leaf queue and partition, hidden ones included
          content:
            application/json:
              schema:
                type: object
                required: [status, rows, unmatched_rules, default_queue_problem]
                properties:
                  status: { $ref: '#/components/schemas/Status' }
                  rows:
                    type: array
                    items:
                      type: object
                      required: [queue, partition, used_percent, today, draft]
                      properties:
                        queue: { type: string }
                        partition: { type: string }
                        used_percent: { type: [number, 'null'] }
                        today: { $ref: '#/components/schemas/PolicyEffect' }
                        draft: { $ref: '#/components/schemas/PolicyEffect' }
                  unmatched_rules:
                    type: array
                    items: { type: integer }
                    description: Indexes of the rules that match no row
                  default_queue_problem: { type: [string, 'null'] }
        '400': { $ref: '#/components/responses/InvalidPolicy' }
        '403': { $ref: '#/components/responses/Error' }

  /capacity/v1/policy/history:
    get:
      summary: Versions of the policy, newest first
      responses:
        '200':
          description: The versions
          content:
            application/json:
              schema:
                type: object
                required: [versions]
                properties:
                  versions:
                    type: array
                    items:
                      type: object
                      required: [id, when, user, action, text, policy]
                      properties:
                        id: { type: integer }
                        when:
                          { type: number, description: Seconds since the epoch }
                        user: { type: [string, 'null'] }
                        action:
                          enum: [saved, restored, found]
                          description: '`found`: what a save replaced, if no server wrote it'
                        text: { type: string }
                        policy:
                          description: Null if the text is broken
                          oneOf:
                            [
                              { type: 'null' },
                              { $ref: '#/components/schemas/Policy' }
                            ]
        '403': { $ref: '#/components/responses/Error' }
        '503': { $ref: '#/components/responses/Error' }

  /capacity/v1/policy/history/{version_id}/restore:
    post:
      summary: Put a version's text back. Administrators only
      parameters:
        - {
            name: version_id,
            in: path,
            required: true,
            schema: { type: integer }
          }
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Overwrite'
      responses:
        '200': { $ref: '#/components/responses/Policy' }
        '400': { $ref: '#/components/responses/InvalidPolicy' }
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }
        '409': { $ref: '#/components/responses/NotSaved' }
        '412': { $ref: '#/components/responses/NotSaved' }
        '428': { $ref: '#/components/responses/NotSaved' }
        '503': { $ref: '#/components/responses/NotSaved' }
        '507': { $ref: '#/components/responses/NotSaved' }

  /capacity/v1/connection:
    get:
      summary: The state of this server's connection to the cluster
      responses:
        '200':
          description: Times are seconds since the epoch
          content:
            application/json:
              schema:
                type: object
                required:
                  [
                    status,
                    resource_manager,
                    version,
                    scheduler,
                    simulated,
                    last_read_at,
                    last_error,
                    last_error_at
                  ]
                properties:
                  status: { $ref: '#/components/schemas/Status' }
                  resource_manager: { type: [string, 'null'] }
                  version: { type: [string, 'null'] }
                  scheduler: { type: [string, 'null'] }
                  simulated: { type: boolean }
                  last_read_at: { type: [number, 'null'] }
                  last_error: { type: [string, 'null'] }
                  last_error_at: { type: [number, 'null'] }
        '403': { $ref: '#/components/responses/Error' }

  /capacity/v1/decisions:
    get:
      summary: This server's latest decisions, newest first
      responses:
        '200':
          description: The decisions
          content:
            application/json:
              schema:
                type: object
                required: [decisions]
                properties:
                  decisions:
                    type: array
                    items:
                      type: object
                      required:
                        [
                          when,
                          user,
                          kernel_name,
                          queue,
                          partition,
                          result,
                          outcome,
                          code,
                          message,
                          waited_seconds
                        ]
                      properties:
                        when:
                          { type: number, description: Seconds since the epoch }
                        user: { type: [string, 'null'] }
                        kernel_name: { type: string }
                        queue: { type: string }
                        partition: { type: [string, 'null'] }
                        result: { $ref: '#/components/schemas/Result' }
                        outcome: { $ref: '#/components/schemas/Outcome' }
                        code: { type: string }
                        message: { type: string }
                        waited_seconds: { type: number }
        '403': { $ref: '#/components/responses/Error' }

  /api/kernels:
    post:
      summary: Jupyter's own route, with the request in `capacity`
      requestBody:
        content:
          application/json:
            schema: { $ref: '#/components/schemas/KernelStart' }
      responses:
        '201': { description: "Jupyter's kernel model" }
        '400': { $ref: '#/components/responses/Error' }
        '409': { $ref: '#/components/responses/Refusal' }

  /capacity/v1/function-checks:
    post:
      summary: Check whether a function in a kernel can be shipped
      description: >-
        Needs the right to execute on `kernels`. Waits up to ten minutes for a busy kernel.
        Closing the connection cancels the check.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kernel_id, expression]
              properties:
                kernel_id: { type: string }
                expression: { type: string, maxLength: 10000 }
                environment:
                  type: string
                  default: kernel
                  description: A configured name, never a path
                serializer:
                  { enum: [cloudpickle, pyspark, dill], default: cloudpickle }
                run: { type: boolean, default: false }
                provided: { type: array, items: { type: string } }
                id: { $ref: '#/components/schemas/CheckId' }
      responses:
        '200':
          description: The report, whether or not the function ships
          content:
            application/json:
              schema: { $ref: '#/components/schemas/FunctionReport' }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }
        '409': { $ref: '#/components/responses/Error' }
        '429': { $ref: '#/components/responses/Error' }
        '503': { $ref: '#/components/responses/Error' }

  /capacity/v1/function-checks/{id}:
    parameters:
      - name: id
        in: path
        required: true
        schema: { $ref: '#/components/schemas/CheckId' }
    get:
      summary: Whether a check is still waiting for its kernel
      responses:
        '200':
          description: The check is under way
          content:
            application/json:
              schema:
                type: object
                required: [state]
                properties:
                  state: { enum: [waiting, running] }
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }
    delete:
      summary: Cancel a check. One that was waiting never runs; the kernel is not interrupted
      responses:
        '204': { description: Cancelled; its POST replies 409 }
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }

  /capacity/v1/function-check-options:
    get:
      summary: The environments and serializers that a check can name
      responses:
        '200':
          description: The first of each is the default
          content:
            application/json:
              schema:
                type: object
                required: [environments, serializers]
                properties:
                  environments: { type: array, items: { type: string } }
                  serializers: { type: array, items: { type: string } }
        '403': { $ref: '#/components/responses/Error' }

  /capacity/v1/cell-functions:
    post:
      summary: Find the functions in a cell's source, which is not run
      description: Is authorized, waits and is cancelled like a function check.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kernel_id]
              properties:
                kernel_id: { type: string }
                source: { type: string }
                cursor: { type: integer, description: An offset in code points }
                id: { $ref: '#/components/schemas/CheckId' }
      responses:
        '200':
          description: Expressions to check, the likeliest first
          content:
            application/json:
              schema:
                type: object
                required: [functions]
                properties:
                  functions: { type: array, items: { type: string } }
        '400': { $ref: '#/components/responses/Error' }
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }
        '409': { $ref: '#/components/responses/Error' }
        '429': { $ref: '#/components/responses/Error' }
        '503': { $ref: '#/components/responses/Error' }

  /api/sessions:
    post:
      summary: Jupyter's own route, with the request in `kernel.capacity`
      requestBody: { $ref: '#/components/requestBodies/Session' }
      responses:
        '201': { description: "Jupyter's session model" }
        '400': { $ref: '#/components/responses/Error' }
        '409': { $ref: '#/components/responses/Refusal' }

  /api/sessions/{session_id}:
    patch:
      summary: Jupyter's own route. A refused change keeps the old kernel
      parameters:
        - {
            name: session_id,
            in: path,
            required: true,
            schema: { type: string }
          }
      requestBody: { $ref: '#/components/requestBodies/Session' }
      responses:
        '200': { description: "Jupyter's session model" }
        '400': { $ref: '#/components/responses/Error' }
        '409': { $ref: '#/components/responses/Refusal' }

components:
  securitySchemes:
    token: { type: apiKey, in: header, name: Authorization }

  parameters:
    IfMatch:
      name: If-Match
      in: header
      required: true
      description: The ETag of the policy that was read, or `*` for whatever is there
      schema: { type: string }
    Overwrite:
      name: overwrite
      in: query
      description: Replace the file even though it is broken
      schema: { type: boolean }
    KernelId:
      { name: kernel_id, in: path, required: true, schema: { type: string } }
    KernelName:
      name: kernel_name
      in: query
      description: Judge as for this kernelspec, whose environment may name a user or a threshold
      schema: { type: string }

  headers:
    CapacityAge:
      description: Seconds since the figures were read; absent when there are none
      schema: { type: number }

  requestBodies:
    Policy:
      required: true
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Policy' }
    Request:
      required: true
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Request' }
    Session:
      content:
        application/json:
          schema:
            type: object
            properties:
              kernel: { $ref: '#/components/schemas/KernelStart' }

  responses:
    Policy:
      description: The policy, with every top-level key
      headers:
        ETag: { schema: { type: string } }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Policy' }
    InvalidPolicy:
      description: The policy is not valid
      content:
        application/json:
          schema:
            type: object
            required: [message, code]
            properties:
              message: { type: string }
              code: { type: string }
              field: { type: [string, 'null'], examples: [rules.0.mode] }
              faults:
                type: object
                description: A message for each field at fault
                additionalProperties: { type: string }
    NotSaved:
      description: >-
        The policy is unchanged. 409 `policy_file_broken`, `policy_read_only` or
        `policy_not_saved`; 412 `policy_changed`; 428 `if_match_required`; 503 `policy_busy`;
        507 `disk_full`.
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Error' }
    Error:
      description: An error
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Error' }
    Refusal:
      description: >-
        The start was refused. `code` is the verdict's; `pick_required` means that this kernelspec
        may not start without a queue.
      headers:
        Retry-After:
          description: Present when waiting may help
          schema: { type: integer }
      content:
        application/json:
          schema:
            type: object
            required: [message, code, verdict]
            properties:
              message: { type: string }
              code: { type: string }
              verdict: { $ref: '#/components/schemas/Verdict' }
    Wait:
      description: The wait
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Wait' }

  schemas:
    Error:
      type: object
      required: [message, code]
      properties:
        message: { type: string }
        code: { type: string }
        field: { type: string, description: The field at fault }

    Size:
      type: object
      description: The common fields. The manual's page on Spark jobs lists the others
      properties:
        executors: { type: integer }
        executor_memory: { type: string, examples: [8g] }
        executor_cores: { type: integer }
        executor_gpus: { type: integer }
        driver_memory: { type: string }
        deploy_mode: { enum: [client, cluster] }

    Request:
      allOf:
        - $ref: '#/components/schemas/Size'
        - type: object
          required: [queue]
          properties:
            queue: { type: string, description: A full path or a short name }
            partition:
              type: [string, 'null']
              description: Absent means the queue's default label; "" is the default partition

    KernelStart:
      type: object
      properties:
        name: { type: string }
        capacity:
          oneOf:
            - type: 'null'
            - allOf:
                - $ref: '#/components/schemas/Request'
                - properties:
                    wait_id:
                      {
                        type: string,
                        description: The wait whose turn this start takes
                      }

    Resources:
      type: object
      required: [memory_mib, vcores, gpus]
      properties:
        memory_mib: { type: integer }
        vcores: { type: integer }
        gpus: { type: integer }

    Outcome: { enum: [fits, partial, wait, never, unknown] }
    Preemption: { enum: [protected, guaranteed, borrowed, unknown] }

    Advice:
      type: array
      items:
        type: object
        required: [code, message]
        properties:
          code: { type: string }
          message: { type: string }

    Verdict:
      type: object
      required:
        - outcome
        - allowed
        - code
        - message
        - queue
        - partition
        - warning
        - waiting_may_help
        - alternatives
        - footprint
        - executors_now
        - applications_ahead
        - preemption
        - advice
        - note
        - contact_url
      properties:
        outcome: { $ref: '#/components/schemas/Outcome' }
        allowed: { type: boolean }
        code: { type: string }
        message: { type: string }
        queue:
          {
            type: string,
            description: 'The full path, where the queue was found'
          }
        partition: { type: [string, 'null'] }
        warning:
          {
            type: boolean,
            description: 'The start goes ahead, but show `message`'
          }
        waiting_may_help: { type: boolean }
        alternatives:
          type: array
          items:
            type: object
            required: [queue, partition, free_memory_mib, preemption]
            properties:
              queue: { type: string }
              partition: { type: string }
              free_memory_mib: { type: [integer, 'null'] }
              preemption: { $ref: '#/components/schemas/Preemption' }
        footprint: { $ref: '#/components/schemas/Resources' }
        executors_now: { type: integer }
        applications_ahead: { type: integer }
        preemption: { $ref: '#/components/schemas/Preemption' }
        advice: { $ref: '#/components/schemas/Advice' }
        note: { type: string }
        contact_url: { type: string }

    Row:
      type: object
      required:
        - queue
        - partition
        - state
        - used_percent
        - threshold_percent
        - free
        - waiting_applications
        - default_partition
        - outcome
        - allowed
        - warning
        - code
        - status
        - executors_now
        - preemption
      properties:
        queue: { type: string }
        partition: { type: string }
        state: { type: string }
        used_percent:
          {
            type: [number, 'null'],
            description: "Use over the queue's cap there"
          }
        threshold_percent: { type: number }
        free:
          oneOf: [{ type: 'null' }, { $ref: '#/components/schemas/Resources' }]
        waiting_applications: { type: integer }
        default_partition:
          {
            type: boolean,
            description: A request without a partition lands on this row
          }
        outcome: { $ref: '#/components/schemas/Outcome' }
        allowed: { type: boolean }
        warning: { type: boolean }
        code: { type: string }
        status: { type: string, description: A few words for a person }
        executors_now: { type: integer }
        preemption: { $ref: '#/components/schemas/Preemption' }

    Status:
      description: >-
        `stale`: the last read failed, and the figures are those of an earlier one.
        `unavailable`: there are no figures.
      enum: [fresh, stale, unavailable, not_configured]

    Queues:
      type: object
      required:
        - status
        - message
        - age_seconds
        - simulated
        - scheduler
        - default_queue
        - require_pick
        - note
        - contact_url
        - footprint
        - advice
        - queues
      properties:
        status: { $ref: '#/components/schemas/Status' }
        message:
          {
            type: string,
            description: What is wrong and what to do; empty when fresh
          }
        age_seconds:
          {
            type: [number, 'null'],
            description: As `Capacity-Age`; outside the ETag
          }
        simulated: { type: boolean }
        scheduler: { type: [string, 'null'] }
        default_queue:
          type: [string, 'null']
          description: The policy's default queue, as a full path where it was found
        require_pick:
          type: array
          items: { type: string }
          description: Globs of the kernelspecs that may not start without a pick
        note: { type: string }
        contact_url: { type: string }
        footprint:
          description: Null without size parameters
          oneOf: [{ type: 'null' }, { $ref: '#/components/schemas/Resources' }]
        advice: { $ref: '#/components/schemas/Advice' }
        queues: { type: array, items: { $ref: '#/components/schemas/Row' } }

    KernelPick:
      type: object
      required: [kernel_id, request, verdict, tag, status, row]
      properties:
        kernel_id: { type: string }
        request:
          oneOf: [{ type: 'null' }, { $ref: '#/components/schemas/Request' }]
        verdict:
          description: As it was at the start. Show its `message` if `warning` is set
          oneOf: [{ type: 'null' }, { $ref: '#/components/schemas/Verdict' }]
        tag:
          {
            type: [string, 'null'],
            description: "The tag on this kernel's YARN applications"
          }
        status:
          oneOf: [{ type: 'null' }, { $ref: '#/components/schemas/Status' }]
        row:
          description: The kernel's queue now; null when there are no figures for it
          oneOf: [{ type: 'null' }, { $ref: '#/components/schemas/Row' }]

    Application:
      type: object
      required: [id, name, queue, state, url, status, problems]
      properties:
        id: { type: string }
        name: { type: string }
        queue: { type: string }
        state: { type: string, description: YARN's own }
        url:
          {
            type: [string, 'null'],
            description: 'http or https, without credentials'
          }
        status: { enum: [Starting, Waiting, Running, Finished, Failed, Killed] }
        problems: { $ref: '#/components/schemas/Advice' }

    Wait:
      type: object
      required: [id, state, position, waited_seconds, verdict]
      properties:
        id: { type: string }
        state:
          description: '`ready`: room is held for the start. `refused`: waiting cannot help'
          enum: [waiting, ready, refused]
        position:
          {
            type: integer,
            description: 'Place in line from 1; 0 when not waiting'
          }
        waited_seconds: { type: number }
        verdict:
          $ref: '#/components/schemas/Verdict'
          description: '`message` names the binding limit; see also `applications_ahead`'

    Result: { enum: [allowed, warned, refused] }

    PolicyEffect:
      type: object
      required: [result, status, hidden]
      properties:
        result: { $ref: '#/components/schemas/Result' }
        status: { type: string }
        hidden: { type: boolean }

    PolicySettings:
      type: object
      properties:
        mode: { enum: [enforce, warn, 'off'] }
        threshold_percent: { type: number, minimum: 0, maximum: 100 }
        wait_seconds: { type: number, minimum: 0, maximum: 3600 }
        when_unknown: { enum: [allow, refuse] }
        when_borrowed: { enum: [allow, warn, refuse] }
        hidden: { type: boolean }
        note: { type: string }
        contact_url: { type: string }

    Policy:
      allOf:
        - $ref: '#/components/schemas/PolicySettings'
        - type: object
          properties:
            version: { const: 1 }
            default_queue: { type: string }
            require_pick: { type: array, items: { type: string } }
            rules:
              type: array
              maxItems: 500
              items:
                allOf:
                  - $ref: '#/components/schemas/PolicySettings'
                  - type: object
                    properties:
                      queue: { type: string }
                      partition: { type: string }

    CheckId:
      type: string
      pattern: '^[A-Za-z0-9_-]{1,64}$'
      description: Chosen by the client, to follow or cancel the request while it is under way

    FunctionFindings:
      type: array
      items:
        type: object
        required: [path, message, fix]
        properties:
          path: { type: string }
          message: { type: string, description: Code stands between backticks }
          fix: { type: string }
          traceback: { type: [string, 'null'] }

    FunctionReport:
      type: object
      required: [ok, stage, problems, warnings, size_bytes]
      properties:
        ok: { type: boolean }
        stage: { enum: [dump, load, call, ok] }
        problems: { $ref: '#/components/schemas/FunctionFindings' }
        warnings: { $ref: '#/components/schemas/FunctionFindings' }
        size_bytes: { type: integer }
        summary: { type: string }
        function: { type: string }
        serializer: { enum: [cloudpickle, pyspark, dill] }
        environment: { type: string }
        python:
          type: [string, 'null']
          description: The target's interpreter; null when the dump failed
        python_version: { type: [string, 'null'] }
        called: { type: boolean }
