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
        '403': { $ref: '#/components/responses/Error' }
        '404': { $ref: '#/components/responses/Error' }
    delete:
      summary: Leave the line
      responses:
        '204': { description: 'The wait is over, or already was' }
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
